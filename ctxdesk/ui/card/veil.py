"""The light dimming behind a card that the user opened."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QMouseEvent, QPainter, QPaintEvent, QScreen
from PySide6.QtWidgets import QWidget

from ctxdesk.ui.theme import VEIL

_BLUR = 4


class Patch(NamedTuple):
    """A picture of a part of the screen. There is none on macOS, which would ask for leave to record it."""

    area: QRect
    picture: QImage

    @classmethod
    def of(cls, screen: QScreen, area: QRect) -> "Patch":
        if QGuiApplication.platformName() not in ("xcb", "windows"):
            return cls(area, QImage())
        on_screen = area.translated(-screen.geometry().topLeft())
        return cls(area, screen.grabWindow(0, on_screen.x(), on_screen.y(), area.width(), area.height()).toImage())


class Veil(QWidget):
    """It leaves the panels uncovered, and is deleted on closing: a picture of the screen is large, and private."""

    clicked = Signal()

    def __init__(self, screen: QScreen, covered: Patch) -> None:
        kind = Qt.WindowType
        # Unlike the card it does not stay on top, so it appears under a card that is already there.
        super().__init__(
            None, kind.Tool | kind.FramelessWindowHint | kind.WindowDoesNotAcceptFocus | kind.NoDropShadowWindowHint
        )
        self._behind = _blurred(screen, covered)
        self.setWindowTitle("ctxdesk veil")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, self._behind is None)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, self._behind is not None)
        self.setGeometry(screen.availableGeometry())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._behind is None:
                painter.fillRect(self.rect(), VEIL)
            else:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.rect(), self._behind)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


def _blurred(screen: QScreen, covered: Patch) -> QImage | None:
    """The screen as it was before the card, shrunk so that stretching it blurs it."""
    area, picture = Patch.of(screen, screen.availableGeometry())
    if picture.isNull():
        return None
    with QPainter(picture) as painter:
        painter.drawImage(covered.area.translated(-area.topLeft()), covered.picture)
    small = picture.scaled(area.size() / _BLUR, mode=Qt.TransformationMode.SmoothTransformation)
    small.setDevicePixelRatio(1)
    with QPainter(small) as painter:
        painter.fillRect(small.rect(), VEIL)
    return small
