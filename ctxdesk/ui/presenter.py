"""Keep the card on its session, and pass what the user asks of it to the errands."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, QTimer

from ctxdesk.heap import trim_heap
from ctxdesk.i18n import tr
from ctxdesk.logs.find import Problem
from ctxdesk.monitor.view import Listing
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.ui.card.card import Card
from ctxdesk.ui.card.model import CardModel, Intents, Work
from ctxdesk.ui.desktop import composites
from ctxdesk.ui.errands import Errands
from ctxdesk.ui.feed import Feed
from ctxdesk.ui.preferences import Preferences
from ctxdesk.ui.theme import chosen_theme

_AFTER_PAINT_MS = 60


class Presenter(QObject):
    def __init__(self, feed: Feed, preferences: Preferences) -> None:
        super().__init__()
        self._feed, self._preferences = feed, preferences
        self.intents, self._errands = Intents(), Errands()
        self.card: Card | None = None
        # The card's session. None only until there is one to take.
        self._key: str | None = None
        self.snapshot: Snapshot | None = None
        self._with_history = self._is_open = False
        self._anchor = QPoint()
        self._asking = QTimer(self, singleShot=True)
        self._asking.timeout.connect(self._ask_monitor)

        intents, errands = self.intents, self._errands
        intents.apply_window.connect(self._on_session(errands.apply_window))
        intents.connect_dsh.connect(self._on_session(errands.connect_dsh))
        intents.hand_off.connect(self._on_session(errands.hand_off))
        intents.preview_handoff.connect(self._on_session(errands.preview))
        intents.edit_preview.connect(self._on_session(errands.edit_preview))
        intents.leave_preview.connect(self._on_session(errands.leave_preview))
        intents.restart_preview.connect(self._on_session(errands.restart_preview))
        intents.reopen.connect(self._on_session(errands.reopen))
        intents.compact.connect(self._on_session(errands.compact))
        intents.save_elsewhere.connect(self._on_session(self._save_elsewhere))
        intents.open_path.connect(
            self._on_session(lambda snapshot, path: errands.open_path(snapshot, path, self._step_aside))
        )
        intents.want_history.connect(self._want_history)
        intents.want_listing.connect(self._want_listing)
        errands.changed.connect(self.refresh)
        errands.homes_changed.connect(lambda: feed.monitor.doubt_homes())
        feed.changed.connect(self.refresh)
        feed.listed.connect(self._on_listing)
        preferences.changed.connect(self.refresh)

    @property
    def is_open(self) -> bool:
        return self._is_open

    def _suitable_card(self, *, trayless: bool) -> Card:
        """A tray or a compositor may have come or gone since the last one was made."""
        if self.card and (self.card.trayless, self.card.translucent) != (trayless, not trayless and composites()):
            self.discard()
        if self.card is None:
            self.card = Card(chosen_theme(self._preferences.settings.theme), self.intents, trayless=trayless)
            self.card.closed.connect(self._on_closed)
        return self.card

    def prepare(self, anchor: QPoint) -> None:
        """Make the card and draw it unseen, so that the first click is as quick as any other."""
        if not self._is_open:
            card, view = self._suitable_card(trayless=False), self._feed.view
            card.content.present(CardModel(snapshot=view.active, mode=self._feed.mode))
            card.rehearse(anchor)
            trim_heap()

    def open(self, key: str | None, anchor: QPoint, *, asked: bool, trayless: bool, stays: bool = False) -> None:
        """With no key, on the active session. Unless it is `asked` for or `stays`, it closes by itself."""
        card = self._suitable_card(trayless=trayless)
        self._is_open, self._anchor = True, anchor
        self.turn_to(key)
        card.open_by(anchor, asked=asked, veil=self._preferences.settings.veil)
        if stays:
            card.countdown.stop()

    def turn_to(self, key: str | None) -> None:
        self._leave_session(key)
        self.refresh()
        # The monitor's thread would hold up the painting of a card that has its session already.
        self._asking.start(_AFTER_PAINT_MS if self.snapshot else 0)

    def _ask_monitor(self) -> None:
        self._feed.monitor.show(self._key, with_history=self._with_history)

    def _leave_session(self, key: str | None) -> None:
        left, self._key, self.snapshot = self.snapshot, key, None
        if left and left.key != key:
            self._errands.rest(left)

    def rest(self) -> None:
        """Fold the details away, before the feed changes under them."""
        if self.card:
            self.card.content.rest()

    def close(self) -> None:
        if self.card:
            self.card.dismiss()

    def discard(self) -> None:
        if self.card:
            self.card.dismiss()
            self.card.deleteLater()
            self.card = None

    def restyle(self) -> None:
        """A card is made in one theme and one language."""
        if self.card:
            card, was_open, key = self.card, self._is_open, self._key
            asked, counting = card.isActiveWindow(), card.countdown.isActive()
            # The session is not being left, so an open preview stays open.
            self.snapshot = None
            self.discard()
            if was_open:
                self.open(key, self._anchor, asked=asked, trayless=card.trayless, stays=not counting)

    def refresh(self) -> None:
        if not (self.card and self._is_open):
            return
        view = self._feed.view
        if self._key is None and view.active:
            self.turn_to(view.active.key)
            return
        answered = view.shown_key == self._key and not view.shown_loading
        # The monitor's answer takes a moment, and the tray usually has the session already.
        known = next((each for each in (view.shown, view.active, *view.recent) if each and each.key == self._key), None)
        # Text in the editor outlasts its log.
        editing = self.snapshot is not None and self._errands.work(self.snapshot).preview is not None
        self.snapshot = snapshot = view.shown if answered and not editing else known or self.snapshot
        error = self._preferences.error
        self.card.content.present(
            CardModel(
                snapshot=snapshot,
                absence="loading" if not (view.ready and answered) else "gone" if self._key else "none",
                mode=self._feed.mode,
                home=view.homes.get(Path(snapshot.home)) if snapshot else None,
                homes=tuple(view.homes),
                problems=(Problem("", error), *view.problems) if error else view.problems,
                history=view.history if view.shown_key == self._key else None,
                work=self._errands.work(snapshot) if snapshot else Work(),
                elsewhere=view.active if view.active and view.active.key != self._key else None,
            )
        )

    def _on_session(self, act: Callable[..., object]) -> Callable[..., None]:
        def slot(*arguments: object) -> None:
            if self.snapshot:
                act(self.snapshot, *arguments)

        return slot

    def _save_elsewhere(self, snapshot: Snapshot) -> None:
        from PySide6.QtWidgets import QFileDialog

        # The card and its veil would stay above the dialog. The session is not being left, so its preview stays.
        self.snapshot = None
        self._step_aside()
        folder = QFileDialog.getExistingDirectory(None, tr("Save the handoff in"))
        self.intents.open_session.emit(snapshot.key)
        if folder:
            self._errands.hand_off(snapshot, Path(folder))

    def _step_aside(self) -> None:
        if self.card and not self.card.trayless:
            self.card.dismiss()

    def _want_history(self, wanted: bool) -> None:
        self._with_history = wanted
        self._ask_monitor()

    def _want_listing(self, wanted: bool) -> None:
        self._feed.monitor.list_all(wanted)

    def _on_listing(self, listing: Listing) -> None:
        if self.card and self._is_open:
            self.card.content.present_listing(listing)

    def _on_closed(self) -> None:
        self._is_open = False
        self._leave_session(None)
        self._ask_monitor()
