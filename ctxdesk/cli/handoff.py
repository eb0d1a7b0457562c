"""`ctxdesk handoff`"""

import argparse
import json
import sys
from pathlib import Path

from ctxdesk.cli.homes import chosen_session
from ctxdesk.errors import CtxdeskError
from ctxdesk.handoff.compose import Handoff, compose
from ctxdesk.handoff.markdown import plain
from ctxdesk.handoff.resume import clipboard_text, open_in_dsh
from ctxdesk.handoff.save import CannotSave, save
from ctxdesk.i18n import tr


def run(args: argparse.Namespace) -> int:
    if args.print and args.open:
        raise CtxdeskError(tr("--open needs the file that --print does not write. Use one or the other."))
    snapshot = chosen_session(args)
    if snapshot.mid_turn:
        _tell(tr("The session is in the middle of a turn, so the handoff may miss its latest work."))
    handoff = compose(snapshot, args.goal)
    try:
        path = None if args.print else save(handoff, snapshot)
    except CannotSave as error:
        _print(handoff, None, as_json=args.json)
        message = tr(
            "{cause}\nThe document was printed instead. To save it elsewhere: ctxdesk handoff --print > FILE",
            cause=error,
        )
        raise CannotSave(plain(message)) from error
    _print(handoff, path, as_json=args.json)
    if not args.open or path is None:
        return 0
    opened = open_in_dsh(handoff, snapshot, path)
    _tell(opened.text)
    if opened.done:
        return 0
    # A terminal has no "open again", and nothing was put on the clipboard.
    _tell(tr("The handoff message, to paste into a new session:") + "\n\n" + clipboard_text(handoff, path))
    return 1


def _print(handoff: Handoff, path: Path | None, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"path": path and str(path), "markdown": handoff.markdown}), flush=True)
    else:
        print(plain(str(path) if path else handoff.markdown.rstrip("\n")), flush=True)


def _tell(text: str) -> None:
    print(plain(text), file=sys.stderr)
