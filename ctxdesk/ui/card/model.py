"""What goes into the card, and what comes out of it."""

from pathlib import Path
from typing import Literal

import msgspec
from PySide6.QtCore import QObject, QPoint, Signal

from ctxdesk.logs.find import Problem
from ctxdesk.monitor.home import Home
from ctxdesk.session.history import History
from ctxdesk.session.snapshot import Snapshot

Mode = Literal["live", "demo", "simulation"]


class Work(msgspec.Struct, frozen=True):
    """How the user's actions on one session stand."""

    # What is under way; empty when nothing is.
    busy: str = ""
    # The handoff document while it is being previewed.
    preview: str | None = None
    goal: str = ""
    # An edited preview that has been put aside.
    draft: str | None = None
    path: Path | None = None
    # The session has moved on since the preview, or else the saved document, was composed.
    stale: bool = False
    # The document could not be saved, and waits for another folder.
    unsaved: bool = False
    # DSH has made the new session.
    opened: bool = False
    result: str = ""
    window_note: str = ""


class CardModel(msgspec.Struct, frozen=True):
    snapshot: Snapshot | None = None
    # Why there is no snapshot.
    absence: Literal["loading", "gone", "none"] = "none"
    mode: Mode = "live"
    home: Home | None = None
    homes: tuple[Path, ...] = ()
    problems: tuple[Problem, ...] = ()
    history: History | None = None
    work: Work = Work()
    # The active session, if it is not the one shown.
    elsewhere: Snapshot | None = None


class Intents(QObject):
    """What the user asks for. Those without a session mean the one that the card shows."""

    close = Signal()
    menu = Signal(QPoint)
    quit = Signal()
    open_session = Signal(str)
    start_demo = Signal()
    end_pretence = Signal()
    # A size, or None for the model's.
    apply_window = Signal(object)
    connect_dsh = Signal()
    hand_off = Signal()
    preview_handoff = Signal()
    # The document and the next goal.
    edit_preview = Signal(str, str)
    leave_preview = Signal()
    restart_preview = Signal()
    reopen = Signal()
    save_elsewhere = Signal()
    open_path = Signal(object)
    compact = Signal()
    want_history = Signal(bool)
    want_listing = Signal(bool)
