"""Join the tray, the menu, notifications, the card and the dialogs to the feed."""

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QDialog

from ctxdesk.advice.alerts import Alert
from ctxdesk.i18n import language, set_language, tr
from ctxdesk.ui.feed import Feed
from ctxdesk.ui.instance import Knock
from ctxdesk.ui.menu import Menu
from ctxdesk.ui.notifier import Notifier
from ctxdesk.ui.preferences import Preferences
from ctxdesk.ui.theme import chosen_theme, system_reduces_motion
from ctxdesk.ui.tray import Tray

if TYPE_CHECKING:
    from ctxdesk.ui.presenter import Presenter

# What the icon does not need is put off until this long after it is right.
_SETTLE_MS = 400
_TRAY_RESTART_MS = 5000
# A click on the icon takes the focus from the card, which may close it before the click is reported.
_SAME_CLICK_SECONDS = 0.3


class Desk(QObject):
    def __init__(self, feed: Feed, preferences: Preferences, first_home: str | None) -> None:
        super().__init__()
        self.feed, self.preferences, self._first_home = feed, preferences, first_home
        self._presenter: Presenter | None = None
        self.dialog: QDialog | None = None
        self._ready = False
        self._made_up: set[str] = set()
        self._look = (chosen_theme(preferences.settings.theme), language())
        self.menu = menu = Menu(lambda: (feed.view, feed.mode, self._presenter.snapshot if self._presenter else None))
        self.tray = Tray(menu)
        menu.exported = self.tray.is_status_notifier
        self.notifier = Notifier(self.tray)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._settle_in)
        self._missing_tray = QTimer(self, singleShot=True, interval=_TRAY_RESTART_MS)
        self._missing_tray.timeout.connect(self._stand_in_for_tray)

        feed.changed.connect(self._on_feed)
        feed.alerted.connect(self._on_alert)
        preferences.changed.connect(self._on_preferences)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._on_preferences)
        self.tray.clicked.connect(self._toggle)
        self.tray.availability_changed.connect(self._on_tray_availability)
        self.notifier.clicked.connect(self.open_card)
        menu.open_card.connect(lambda key: self.open_card(key, anchor=self.tray.anchor()))
        menu.pin.connect(lambda snapshot: feed.monitor.pin(snapshot))
        menu.snooze.connect(feed.real.snooze)
        menu.simulate.connect(lambda ratio: self.answer(Knock(simulate=ratio)))
        menu.end_pretence.connect(self._end_pretence)
        menu.settings.connect(self.open_settings)
        menu.quit.connect(self.quit)

    @property
    def presenter(self) -> "Presenter":
        if self._presenter is None:
            from ctxdesk.ui.presenter import Presenter

            self._presenter = Presenter(self.feed, self.preferences)
            intents = self._presenter.intents
            intents.menu.connect(self.menu.pop_up)
            intents.quit.connect(self.quit)
            intents.open_session.connect(self.open_card)
            intents.start_demo.connect(lambda: self.answer(Knock(demo=True)))
            intents.end_pretence.connect(self._end_pretence)
        return self._presenter

    def answer(self, knock: Knock) -> None:
        """Do what a launch asks, and open the card."""
        if knock.simulate is not None or knock.demo:
            self.presenter.rest()
            if knock.simulate is None:
                self.feed.start_demo()
            else:
                self.feed.simulate(knock.simulate)
        self.open_card()

    def open_card(
        self, key: str = "", *, anchor: QPoint | None = None, asked: bool = True, stays: bool = False
    ) -> None:
        """With no key, on the active session."""
        # A notification can outlast its demo or simulation.
        if key in self._made_up and not self.feed.pretends(key):
            key = ""
        if key and self.feed.mode != "live" and not self.feed.pretends(key):
            self.presenter.rest()
            self.feed.end_pretence()
        # An anchor means a click in the tray, which confirms one that was known and may reveal one that was not.
        if anchor is None or not self.tray.available:
            self.tray.look_for_tray()
        self.presenter.open(
            key or None, anchor or self.tray.corner(), asked=asked, trayless=not self.tray.available, stays=stays
        )

    def open_settings(self) -> None:
        from ctxdesk.ui.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._look[0], self.preferences, self._first_home)
        if isinstance(self.dialog, SettingsDialog):
            dialog.new_home.setText(self.dialog.new_home.text())
        self._show_dialog(dialog)

    def quit(self) -> None:
        QApplication.exit(0)

    def close(self) -> None:
        self._settling.stop()
        self.feed.stop()
        self.notifier.close()
        self.tray.icon.hide()
        if self.dialog:
            self.dialog.close()
        if self._presenter:
            self._presenter.discard()

    def _show_dialog(self, dialog: QDialog) -> None:
        # The card and its veil stay above other windows.
        if self._presenter and self.tray.available:
            self._presenter.close()
        if self.dialog:
            if type(self.dialog) is type(dialog):
                dialog.move(self.dialog.pos())
            self.dialog.close()
        self.dialog = dialog
        dialog.finished.connect(self._on_dialog_finished)
        dialog.show()
        dialog.activateWindow()

    def _on_dialog_finished(self) -> None:
        if self.dialog:
            self.dialog.deleteLater()
            self.dialog = None

    def _toggle(self) -> None:
        presenter, now = self.presenter, time.monotonic()
        card = presenter.card
        if card and presenter.is_open and not card.countdown.isActive():
            # While a notification shows, Windows reports a click on the icon as a click on both.
            if now - card.opened_at > _SAME_CLICK_SECONDS:
                presenter.close()
        elif not card or now - card.left_at > _SAME_CLICK_SECONDS:
            self.open_card(presenter.snapshot.key if presenter.snapshot else "", anchor=self.tray.anchor())

    def _end_pretence(self) -> None:
        self.presenter.rest()
        self.feed.end_pretence()
        if self.presenter.is_open:
            self.presenter.turn_to(None)

    def _on_feed(self) -> None:
        view, mode = self.feed.view, self.feed.mode
        notes = {"simulation": tr("Simulation"), "demo": tr("Demo"), "live": tr("Pinned") if view.pinned_key else ""}
        still = self.preferences.settings.reduced_motion or system_reduces_motion()
        self.tray.present(view.active, notes[mode], reduced_motion=still)
        if view.ready and not self._ready:
            self._ready = True
            self._settling.start()

    def _settle_in(self) -> None:
        self.menu.fill()
        self.preferences.reload()
        # If there is a card, it has been opened already, and perhaps closed again.
        if not self.tray.available and self.presenter.card is None:
            self.open_card()
        if self.feed.mode == "live" and not self.feed.view.greeted:
            from ctxdesk.ui.welcome import Welcome

            self.feed.real.mark_greeted()
            welcome = Welcome(self._look[0], next(iter(self.feed.view.homes)), self._first_home)
            welcome.hook_changed.connect(self.feed.real.doubt_homes)
            self._show_dialog(welcome)
        self._prepare_card()

    def _prepare_card(self) -> None:
        if self.tray.available:
            self.presenter.prepare(self.tray.corner())

    def _on_alert(self, alert: Alert) -> None:
        if alert.simulated and self.feed.mode == "demo" and self.feed.view.snoozed(time.time()):
            return
        if alert.simulated:
            self._made_up.add(alert.snapshot.key)
        self.notifier.notify(alert)
        # An open card stays on its session.
        if alert.opens_card and not self.presenter.is_open:
            self.open_card(alert.snapshot.key, asked=False)

    def _on_tray_availability(self) -> None:
        card = self._presenter.card if self._presenter else None
        if card and card.trayless:
            card.content.say_if_trayless(not self.tray.available)
        if not self.tray.available:
            self._missing_tray.start()
        elif card and not card.isActiveWindow():
            self.presenter.discard()
            self._prepare_card()

    def _stand_in_for_tray(self) -> None:
        if not (self.tray.available or self.presenter.is_open):
            self.open_card(asked=False, stays=True)

    def _on_preferences(self) -> None:
        settings = self.preferences.settings
        set_language(settings.language)
        self.feed.configure(settings)
        self._on_feed()
        look = (chosen_theme(settings.theme), language())
        if look != self._look:
            self._look = look
            self.presenter.restyle()
            self._prepare_card()
            if self.dialog and self.dialog.objectName() == "settings":
                self.open_settings()
