"""Carry out what the user asks of a session, and remember how it went."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from ctxdesk.errors import CtxdeskError
from ctxdesk.host.install import install
from ctxdesk.host.requests import request_window
from ctxdesk.i18n import tr
from ctxdesk.launch import open_path
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.ui.background import Background
from ctxdesk.ui.card.model import Work

# The handoff's code is imported where it is used: it would add 5 MB to an idle tray.
if TYPE_CHECKING:
    from ctxdesk.handoff.compose import Handoff
    from ctxdesk.handoff.resume import Opened


class Errands(QObject):
    """Each action is bound to the session that it was asked of, whatever the card shows by the time it ends."""

    changed = Signal()
    homes_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._background = Background(self)
        self._work: dict[str, Work] = {}
        self._handoffs: dict[str, Handoff] = {}
        # The turn at which each session's last action began.
        self._turns: dict[str, int] = {}

    def work(self, snapshot: Snapshot) -> Work:
        """A result is forgotten once the session has moved on, so that the button writes a new handoff."""
        work = self._work.get(snapshot.key, Work())
        if not work.busy and work.preview is None and self._turns.get(snapshot.key) != snapshot.turns:
            self._work.pop(snapshot.key, None)
            self._handoffs.pop(snapshot.key, None)
            return Work()
        return work

    def _update(self, snapshot: Snapshot, **changes: object) -> None:
        self._work[snapshot.key] = msgspec.structs.replace(self._work.get(snapshot.key, Work()), **changes)
        self._turns[snapshot.key] = snapshot.turns
        self.changed.emit()

    def _failure(self, snapshot: Snapshot) -> Callable[[str], None]:
        return lambda cause: self._update(snapshot, busy="", result=cause)

    def apply_window(self, snapshot: Snapshot, window: int | None) -> None:
        # On this thread, so that two requests keep their order.
        try:
            request_window(Path(snapshot.home), snapshot.session_id, window)
        except CtxdeskError as error:
            self._update(snapshot, window_note=str(error))
        else:
            self._update(snapshot, window_note="")
            self.homes_changed.emit()

    def connect_dsh(self, snapshot: Snapshot) -> None:
        try:
            self._update(snapshot, window_note=install(Path(snapshot.home)))
        except CtxdeskError as error:
            self._update(snapshot, window_note=str(error))
        self.homes_changed.emit()

    def compact(self, snapshot: Snapshot) -> None:
        from ctxdesk.handoff.compact import compact_now

        if not self.work(snapshot).busy:
            self._update(snapshot, busy=tr("DSH is compacting…"), result="")
            finish = self._failure(snapshot)
            self._background.run(lambda: compact_now(snapshot).text, finish, finish)

    def preview(self, snapshot: Snapshot) -> None:
        from ctxdesk.handoff.compose import compose

        def show(handoff: "Handoff") -> None:
            self._handoffs[snapshot.key] = handoff
            self._update(snapshot, busy="", preview=handoff.markdown, path=None, unsaved=False, opened=False)

        if not self.work(snapshot).busy:
            self._update(snapshot, busy=tr("Writing the handoff…"), result="")
            self._background.run(lambda: compose(snapshot), show, self._failure(snapshot))

    def edit_preview(self, snapshot: Snapshot, markdown: str, goal: str) -> None:
        if self.work(snapshot).preview is not None:
            self._update(snapshot, preview=markdown, goal=goal)

    def cancel_preview(self, snapshot: Snapshot) -> None:
        if not self.work(snapshot).busy:
            self._update(snapshot, preview=None, goal="", unsaved=False, result="")

    def hand_off(self, snapshot: Snapshot, folder: Path | None = None) -> None:
        """Write the document and open the next session. Pressed again, it opens that same session."""
        from ctxdesk.handoff.compose import compose, with_goal

        work = self.work(snapshot)
        if work.busy:
            return
        if work.path:
            self._open(snapshot, self._handoffs[snapshot.key], work.path)
            return
        self._update(snapshot, busy=tr("Writing the handoff…"), result="")
        if work.preview is None:
            self._background.run(
                lambda: compose(snapshot),
                lambda handoff: self._save(snapshot, handoff, folder),
                self._failure(snapshot),
            )
        else:
            edited = msgspec.structs.replace(self._handoffs[snapshot.key], markdown=work.preview)
            self._save(snapshot, with_goal(edited, work.goal) if work.goal.strip() else edited, folder)

    def _save(self, snapshot: Snapshot, handoff: "Handoff", folder: Path | None) -> None:
        from ctxdesk.handoff.save import save

        def keep(cause: str) -> None:
            QGuiApplication.clipboard().setText(handoff.markdown)
            result = f"{cause}\n{tr('The text is above, and on the clipboard.')}"
            self._update(snapshot, busy="", preview=handoff.markdown, unsaved=True, result=result)

        self._handoffs[snapshot.key] = handoff
        self._background.run(
            lambda: save(handoff, snapshot, folder), lambda path: self._open(snapshot, handoff, path), keep
        )

    def _open(self, snapshot: Snapshot, handoff: "Handoff", path: Path) -> None:
        from ctxdesk.handoff.resume import clipboard_text, open_in_dsh

        saved = tr("Handoff saved. Its path and a summary are on the clipboard.")

        def finish(opened: "Opened") -> None:
            self._update(snapshot, busy="", opened=opened.session_id is not None, result=f"{saved}\n{opened.text}")

        QGuiApplication.clipboard().setText(clipboard_text(handoff, path))
        busy = tr("Opening the new session…")
        self._update(snapshot, busy=busy, preview=None, goal="", path=path, unsaved=False, result=saved)
        self._background.run(lambda: open_in_dsh(handoff, snapshot, path), finish, self._failure(snapshot))

    def open_path(self, snapshot: Snapshot, path: Path, opened: Callable[[], object]) -> None:
        self._background.run(
            lambda: open_path(path), lambda _: opened(), lambda cause: self._update(snapshot, result=cause)
        )
