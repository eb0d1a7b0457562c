"""`ctxdesk compact`"""

import argparse

from ctxdesk.cli.homes import chosen_session
from ctxdesk.errors import CtxdeskError
from ctxdesk.handoff.compact import compact_now
from ctxdesk.handoff.markdown import plain


def run(args: argparse.Namespace) -> int:
    outcome = compact_now(chosen_session(args))
    if not outcome.ok:
        raise CtxdeskError(plain(outcome.text))
    print(plain(outcome.text))
    return 0
