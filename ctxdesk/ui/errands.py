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

# The handoff's code is imported where it is used: an idle tray has no need of it.
if TYPE_CHECKING:
    from ctxdesk.handoff.compose import Handoff
    from ctxdesk.handoff.resume import Opened


def _progress(snapshot: Snapshot) -> tuple[int, ...]:
    return snapshot.turns, snapshot.tool_calls, snapshot.totals.output


class _Composed(msgspec.Struct, frozen=True):
    handoff: "Handoff"
    progress: tuple[int, ...]


class Errands(QObject):
    """Each action is bound to the session that it was asked of, whatever the card shows by the time it ends."""

    changed = Signal()
    homes_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._background = Background(self)
        self._work: dict[str, Work] = {}
        self._previewed: dict[str, _Composed] = {}
        self._saved: dict[str, _Composed] = {}

    def work(self, snapshot: Snapshot) -> Work:
        work = self._work.get(snapshot.key, Work())
        composed = (self._saved if work.preview is None else self._previewed).get(snapshot.key)
        return msgspec.structs.replace(work, stale=composed is not None and composed.progress != _progress(snapshot))

    def rest(self, snapshot: Snapshot) -> None:
        """The card leaves this session. What it has shown is forgotten, but for a draft and a current handoff."""
        self.leave_preview(snapshot)
        work = self.work(snapshot)
        if not work.busy and (work.stale or not work.path):
            self._saved.pop(snapshot.key, None)
            self._work[snapshot.key] = Work(draft=work.draft, goal=work.goal)

    def _update(self, snapshot: Snapshot, **changes: object) -> None:
        self._work[snapshot.key] = msgspec.structs.replace(self._work.get(snapshot.key, Work()), **changes)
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

    def _compose(self, snapshot: Snapshot, then: Callable[[_Composed], None]) -> None:
        def compose() -> _Composed:
            from ctxdesk.handoff.compose import compose

            return _Composed(compose(snapshot), _progress(snapshot))

        self._update(snapshot, busy=tr("Writing the handoff…"))
        self._background.run(compose, then, self._failure(snapshot))

    def preview(self, snapshot: Snapshot) -> None:
        work = self.work(snapshot)
        if work.draft is None:
            self.restart_preview(snapshot)
        elif not work.busy:
            self._update(snapshot, preview=work.draft, draft=None)

    def restart_preview(self, snapshot: Snapshot) -> None:
        def show(composed: _Composed) -> None:
            self._previewed[snapshot.key] = composed
            self._update(snapshot, busy="", preview=composed.handoff.markdown, draft=None)

        if not self.work(snapshot).busy:
            self._compose(snapshot, show)

    def edit_preview(self, snapshot: Snapshot, markdown: str, goal: str) -> None:
        if self.work(snapshot).preview is not None:
            self._update(snapshot, preview=markdown, goal=goal)

    def leave_preview(self, snapshot: Snapshot) -> None:
        work = self.work(snapshot)
        if work.preview is not None and not work.busy:
            edited = work.goal or work.preview != self._previewed[snapshot.key].handoff.markdown
            result = "" if work.unsaved else work.result
            self._update(snapshot, preview=None, draft=work.preview if edited else None, unsaved=False, result=result)

    def hand_off(self, snapshot: Snapshot, folder: Path | None = None) -> None:
        """Write the document and open the next session. Pressed again with nothing new, it opens that same session."""
        work = self.work(snapshot)
        if work.busy:
            return
        if work.preview is not None:
            self._save(snapshot, self._previewed[snapshot.key], folder, work)
        elif work.path and not work.stale:
            self.reopen(snapshot)
        else:
            self._compose(snapshot, lambda composed: self._save(snapshot, composed, folder, Work()))

    def _save(self, snapshot: Snapshot, composed: _Composed, folder: Path | None, edits: Work) -> None:
        from ctxdesk.handoff.compose import with_goal
        from ctxdesk.handoff.save import save

        handoff = composed.handoff
        if edits.preview is not None:
            handoff = msgspec.structs.replace(handoff, markdown=edits.preview)
            handoff = with_goal(handoff, edits.goal) if edits.goal.strip() else handoff

        def keep(cause: str) -> None:
            QGuiApplication.clipboard().setText(handoff.markdown)
            # A draft that was put aside must not be overwritten, so it is what the editor then shows.
            draft = self.work(snapshot).draft
            if edits.preview is None and draft is None:
                self._previewed[snapshot.key] = composed
            shown = next(text for text in (edits.preview, draft, handoff.markdown) if text is not None)
            result = f"{cause}\n{tr('The text is above, and on the clipboard.')}"
            self._update(snapshot, busy="", preview=shown, draft=None, unsaved=True, result=result)

        def saved(path: Path) -> None:
            self._saved[snapshot.key] = _Composed(handoff, composed.progress)
            goal = self.work(snapshot).goal if edits.preview is None else ""
            self._update(snapshot, busy="", preview=None, goal=goal, path=path, opened=False, unsaved=False)
            self.reopen(snapshot)

        self._update(snapshot, busy=tr("Writing the handoff…"))
        self._background.run(lambda: save(handoff, snapshot, folder), saved, keep)

    def reopen(self, snapshot: Snapshot) -> None:
        """Have DSH show the saved handoff's session, which it makes only once."""
        from ctxdesk.handoff.resume import clipboard_text, open_in_dsh

        work = self.work(snapshot)
        if work.busy or (path := work.path) is None:
            return
        handoff, saved = (
            self._saved[snapshot.key].handoff,
            tr("Handoff saved. Its path and a summary are on the clipboard."),
        )

        def finish(opened: "Opened") -> None:
            self._update(snapshot, busy="", opened=opened.session_id is not None, result=f"{saved}\n{opened.text}")

        QGuiApplication.clipboard().setText(clipboard_text(handoff, path))
        self._update(snapshot, busy=tr("Opening the new session…"), result=saved)
        self._background.run(lambda: open_in_dsh(handoff, snapshot, path), finish, self._failure(snapshot))

    def open_path(self, snapshot: Snapshot, path: Path, opened: Callable[[], object]) -> None:
        self._background.run(
            lambda: open_path(path), lambda _: opened(), lambda cause: self._update(snapshot, result=cause)
        )
