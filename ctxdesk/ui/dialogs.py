"""What the settings and the greeting share."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QLayout, QWidget

from ctxdesk import autostart
from ctxdesk.errors import CtxdeskError
from ctxdesk.i18n import tr
from ctxdesk.ui import theme as look
from ctxdesk.ui.theme import Theme
from ctxdesk.ui.widgets import Paragraph, Switch, column


class Dialog(QDialog):
    def __init__(self, theme: Theme, title: str) -> None:
        super().__init__()
        self.setWindowTitle(title)
        self.setPalette(look.palette(theme))
        self.setStyleSheet(look.style_sheet(theme))
        self.setFixedWidth(round(440 * look.body_pixels() / 13))

    def fill(self, layout: QLayout) -> None:
        layout.setContentsMargins(*[look.PADDING + 4] * 4)
        self.setLayout(layout)
        self.fit()
        # Not the first button: Enter must not press it unseen.
        self.setFocus()

    def fit(self) -> None:
        self.ensurePolished()
        self.resize(self.width(), self.heightForWidth(self.width()))


class LoginSwitch(QWidget):
    """The system's own login item is the only record of this setting."""

    def __init__(self, theme: Theme, first_home: str | None) -> None:
        super().__init__()
        self._home = Path(first_home) if first_home else None
        self.switch, self.error = Switch(theme, tr("Start at login")), Paragraph("caution")
        self.switch.setChecked(autostart.is_enabled())
        self.switch.clicked.connect(self._on_clicked)
        self.setLayout(column(self.switch, self.error, gap=2))

    def _on_clicked(self, wanted: bool) -> None:
        try:
            autostart.set_enabled(wanted, self._home)
            self.error.say("")
        except CtxdeskError as error:
            self.error.say(str(error))
        self.switch.setChecked(autostart.is_enabled())
