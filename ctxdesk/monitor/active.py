"""Which session the icon shows."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxdesk.monitor.catalogue import Catalogue, Entry
from ctxdesk.session.snapshot import Snapshot

MAX_CANDIDATES = 12
_MAX_LOOKED_AT = 500
# A file's time can trail the time of an event in it by the file system's granularity.
_SLACK_SECONDS = 2

Read = Callable[[Entry], Snapshot | None]


def candidates(catalogue: Catalogue) -> Iterator[Entry]:
    """The user's own sessions, latest write first. Only the first frame of each is read."""
    shown = (e for e in catalogue.newest_first() if e.log.session_id not in catalogue.homes[e.home].archived)
    return (entry for entry in itertools.islice(shown, _MAX_LOOKED_AT) if not entry.is_subagent())


def active_entry(catalogue: Catalogue, pinned: tuple[str, str] | None, read: Read) -> Entry | None:
    """The pinned session; else the one on screen in DSH, unless the user has since typed elsewhere; else that one."""
    entry = _named(catalogue, pinned[0], Path(pinned[1])) if pinned else None
    if entry and entry.log.session_id not in catalogue.homes[entry.home].archived and read(entry):
        return entry
    screens = [
        (seen.at, seen.session_id, path) for path, home in catalogue.homes.items() if (seen := home.hosts.on_screen)
    ]
    if screens:
        at, session_id, home = max(screens)
        entry = _named(catalogue, session_id, home)
        if entry and session_id not in catalogue.homes[home].archived and not entry.is_subagent() and read(entry):
            return _last_typed(catalogue, read, entry, at)
    return _last_typed(catalogue, read, None, -1)


def _named(catalogue: Catalogue, session_id: str, home: Path) -> Entry | None:
    return next((e for e in catalogue.entries.values() if e.home == home and e.log.session_id == session_id), None)


def _last_typed(catalogue: Catalogue, read: Read, best: Entry | None, best_at: float) -> Entry | None:
    clocks_agree, readable = True, 0
    for entry in candidates(catalogue):
        # Nobody typed in a log after its last write, so the older ones need not be read.
        if readable == MAX_CANDIDATES or (clocks_agree and entry.log.written_at + _SLACK_SECONDS < best_at):
            break
        if snapshot := read(entry):
            readable += 1
            clocks_agree &= snapshot.typed_at <= entry.log.written_at + _SLACK_SECONDS
            if snapshot.typed_at > best_at:
                best, best_at = entry, snapshot.typed_at
    return best
