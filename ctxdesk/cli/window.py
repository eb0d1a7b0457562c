"""`ctxdesk window`"""

import argparse
import sys
from pathlib import Path

from ctxdesk import phrases
from ctxdesk.advice.window import window_warnings
from ctxdesk.cli.homes import chosen_session
from ctxdesk.errors import CtxdeskError
from ctxdesk.host.requests import request_window, sweep, wait_for
from ctxdesk.i18n import tr
from ctxdesk.logs.find import scan
from ctxdesk.monitor.catalogue import Catalogue
from ctxdesk.monitor.home import Home
from ctxdesk.places import own_folder
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import exact_size, parse_window

# Only a host that holds the session is waited for, and it answers at once unless the machine is very busy.
_WAIT_SECONDS = 10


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
    print(_change(snapshot, wanted))
    return 0


def _describe(snapshot: Snapshot) -> str:
    sizes = tr(
        "Window {size} · model default {default}",
        size=exact_size(snapshot.window),
        default=exact_size(snapshot.model_window),
    )
    lines = (phrases.title_of(snapshot), sizes, phrases.line_words(snapshot), phrases.window_state_words(snapshot))
    return "\n".join(filter(None, lines))


def _change(before: Snapshot, wanted: int | None) -> str:
    """A change counts as applied only when it comes back through the log."""
    home = Home.read(Path(before.home))
    _sweep(home.path)
    request_id = request_window(home.path, before.session_id, wanted)
    size = tr("the model default") if wanted is None else exact_size(wanted)
    outcome = wait_for(home.path, request_id, _WAIT_SECONDS if home.hosts.holds(before.session_id) else 0)
    if outcome and not outcome.ok:
        raise CtxdeskError(phrases.one_line(outcome.text))
    if outcome and (after := _read_again(before)) and after.override == wanted:
        if after.window_failure and wanted is not None:
            print(phrases.one_line(after.window_failure), file=sys.stderr)
        return tr("Applied: {size}.", size=size)
    if not home.enforces_windows:
        cause = home.lacks("window") or tr("Run `ctxdesk hook install` to connect DSH.")
        return tr("Queued: {size}, but nothing applies it yet. {cause}", size=size, cause=phrases.one_line(cause))
    return tr("Queued: {size}. DSH applies it before this session's next step.", size=size)


def _sweep(home: Path) -> None:
    """The tray does this too, but need not be running."""
    logs, problems = scan(home)
    if not problems:
        sweep(home, {log.session_id for log in logs}.__contains__)


def _read_again(before: Snapshot) -> Snapshot | None:
    catalogue = Catalogue(own_folder("cache"))
    catalogue.set_homes([Path(before.home)])
    entry = catalogue.entries.get(before.key)
    return catalogue.read(entry) if entry else None
