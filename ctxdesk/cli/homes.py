"""Which DSH homes, and which session in them, a command works on."""

import argparse
from pathlib import Path

from ctxdesk.errors import CtxdeskError
from ctxdesk.i18n import tr
from ctxdesk.monitor.active import active_entry
from ctxdesk.monitor.catalogue import Catalogue, Entry
from ctxdesk.monitor.memory import Memory, state_path
from ctxdesk.places import absolute, own_folder
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.settings import Settings


def homes(args: argparse.Namespace) -> list[Path]:
    """Never empty. The first is the one that `hook` and `doctor` act on."""
    return [absolute(args.home)] if args.home else getattr(args, "settings", Settings()).all_homes()


def open_catalogue(args: argparse.Namespace) -> Catalogue:
    catalogue = Catalogue(own_folder("cache"), for_command=True)
    catalogue.set_homes(homes(args))
    return catalogue


def chosen_entry(catalogue: Catalogue, session: str | None) -> Entry | None:
    if session is not None:
        return catalogue.find(session)
    return active_entry(catalogue, Memory(state_path()).state.pinned, catalogue.read)


def chosen_session(args: argparse.Namespace) -> Snapshot:
    """The session named by `--session`, or else the active one."""
    catalogue = open_catalogue(args)
    entry = chosen_entry(catalogue, args.session)
    if snapshot := entry and catalogue.read(entry):
        return snapshot
    if problem := entry.problem if entry else next(iter(catalogue.problems()), None):
        raise CtxdeskError(f"{problem.path}: {problem.message}")
    raise CtxdeskError(no_sessions(catalogue))


def no_sessions(catalogue: Catalogue) -> str:
    return tr("No sessions found in {homes}.", homes=", ".join(map(str, catalogue.homes)))
