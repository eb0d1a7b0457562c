"""`ctxdesk window`"""

import argparse
import sys
import time
from pathlib import Path

from ctxdesk import phrases
from ctxdesk.advice.window import window_warnings
from ctxdesk.cli.homes import chosen_session
from ctxdesk.errors import CtxdeskError
from ctxdesk.host.requests import request_window
from ctxdesk.i18n import tr
from ctxdesk.monitor.catalogue import Catalogue
from ctxdesk.places import own_folder
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import exact_size, parse_window

_WAIT_SECONDS = 3


def run(args: argparse.Namespace) -> int:
    wanted = None if args.size is None else parse_window(args.size)
    snapshot = chosen_session(args)
    if args.size is None:
        print(_describe(snapshot))
        return 0
    if snapshot.subagent:
        raise CtxdeskError(tr("A subagent always uses its model's window."))
    for warning in window_warnings(snapshot, wanted):
        print(warning.text, file=sys.stderr)
    request_window(Path(snapshot.home), snapshot.session_id, wanted)
    print(_await_log(snapshot, wanted))
    return 0


def _describe(snapshot: Snapshot) -> str:
    sizes = tr(
        "Window {size} · model default {default}",
        size=exact_size(snapshot.window),
        default=exact_size(snapshot.model_window),
    )
    lines = (phrases.title_of(snapshot), sizes, phrases.line_words(snapshot), phrases.window_state_words(snapshot))
    return "\n".join(filter(None, lines))


def _await_log(before: Snapshot, wanted: int | None) -> str:
    """A change counts as applied only when it comes back through the log."""
    path, catalogue = Path(before.home), Catalogue(own_folder("cache"))
    size = tr("the model default") if wanted is None else exact_size(wanted)
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        catalogue.set_homes([path])
        catalogue.look(path, before.key)
        home, entry = catalogue.homes[path], catalogue.entries.get(before.key)
        now = entry and catalogue.read(entry)
        if now and not now.pending:
            if now.window_failure:
                raise CtxdeskError(phrases.window_state_words(now))
            if now.override == wanted:
                return tr("Applied: {size}.", size=size)
        if not home.enforces_windows:
            cause = home.lacks("window") or tr("Run `ctxdesk hook install` to connect DSH.")
            return tr("Queued: {size}, but nothing applies it yet. {cause}", size=size, cause=cause)
        if not home.hosts.hosts or time.monotonic() > deadline:
            return tr("Queued: {size}. DSH applies it before this session's next step.", size=size)
        time.sleep(0.1)
