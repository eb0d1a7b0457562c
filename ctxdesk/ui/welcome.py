"""The greeting on the first run."""

from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel

from ctxdesk.errors import CtxdeskError
from ctxdesk.host.install import hook_status, install, patch_path
from ctxdesk.i18n import tr
from ctxdesk.ui.dialogs import Dialog, LoginSwitch
from ctxdesk.ui.icon import Face, draw_ring
from ctxdesk.ui.theme import GAP, Theme
from ctxdesk.ui.widgets import STRETCH, Label, Paragraph, button, column, emphasise, row, rule

_LOOK_FOR_DSH_MS = 1000


class Welcome(Dialog):
    hook_changed = Signal()

    def __init__(self, theme: Theme, home: Path, first_home: str | None) -> None:
        super().__init__(theme, tr("Welcome to ctxdesk"))
        self._home = home
        ring, scale = QLabel(), self.devicePixelRatio()
        picture = QPixmap.fromImage(draw_ring(Face(42), round(44 * scale)))
        picture.setDevicePixelRatio(scale)
        ring.setPixmap(picture)
        ring.setAccessibleName(tr("The tray icon"))
        self.where = Paragraph("small")
        why = tr("A small hook in DSH lets you give each session its own window, and hand off in one click.")
        self.hook_note = Paragraph("small", tr("This edits {path}", path=patch_path(home)))
        self.connect_button = button("primary", tr("Connect DSH"), self._connect)
        self.login = LoginSwitch(theme, first_home)
        self.done_button = button("primary", tr("Done"), self.accept)
        self.fill(
            column(
                row(ring, Label("heading", tr("Welcome to ctxdesk")), STRETCH, gap=GAP),
                Paragraph("", tr("The ring in your tray shows how full your DSH session is. Click it for advice.")),
                self.where,
                rule(),
                column(Paragraph("", why), self.hook_note, gap=4),
                self.connect_button,
                rule(),
                self.login,
                row(STRETCH, self.done_button),
                gap=GAP,
            )
        )
        self._looking = QTimer(self, singleShot=True, interval=_LOOK_FOR_DSH_MS)
        self._looking.timeout.connect(self._present)
        self._present()

    def _present(self) -> None:
        home = self._home
        found, status = home.is_dir(), hook_status(home)
        connected = status.connected and not status.outdated
        if found:
            self.where.say(tr("Found DSH in {path}", path=home))
        else:
            self.where.say(
                tr("DSH is not in {path} yet. ctxdesk keeps looking, and Settings takes other homes.", path=home)
            )
            self._looking.start()
        if connected:
            self.connect_button.setText(tr("DSH is connected"))
            # Disabling it would pass the focus to "Start at login", where a second Space would write a file.
            if self.connect_button.hasFocus():
                self.done_button.setFocus()
        self.connect_button.setEnabled(found and not connected)
        emphasise(self.connect_button, not connected)
        emphasise(self.done_button, connected)
        self.fit()

    def _connect(self) -> None:
        try:
            self.hook_note.say(install(self._home))
        except CtxdeskError as error:
            self.hook_note.say(str(error))
        self.hook_changed.emit()
        self._present()
