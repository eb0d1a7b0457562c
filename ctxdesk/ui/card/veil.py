"""The light dimming behind a card that the user opened."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QMouseEvent, QPainter, QPaintEvent, QScreen, QShowEvent
from PySide6.QtWidgets import QWidget

from ctxdesk.ui.theme import VEIL

_BLUR = 4


class Veil(QWidget):
    """It leaves the panels uncovered, and is deleted on closing: a picture of the screen is large, and private."""

    clicked = Signal()

    def __init__(self, screen: QScreen) -> None:
        kind = Qt.WindowType
        # Unlike the card it does not stay on top, so it appears under a card that is already there.
        super().__init__(
            None, kind.Tool | kind.FramelessWindowHint | kind.WindowDoesNotAcceptFocus | kind.NoDropShadowWindowHint
        )
        self._behind = _picture_of(screen)
        self.setWindowTitle("ctxdesk veil")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, self._behind is None)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent, self._behind is not None)
        self.setGeometry(screen.availableGeometry())

    def showEvent(self, event: QShowEvent) -> None:
        if self._behind is not None and self._behind.width() > self.width() // _BLUR:
            # Shrunk, so that stretching it blurs it.
            size = QSize(self.width() // _BLUR, self.height() // _BLUR)
            self._behind = self._behind.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
            self._behind.setDevicePixelRatio(1)
            with QPainter(self._behind) as painter:
                painter.fillRect(self._behind.rect(), VEIL)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._behind is None:
                painter.fillRect(self.rect(), VEIL)
            else:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.rect(), self._behind)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


def _picture_of(screen: QScreen) -> QImage | None:
    """None on macOS, which would ask for leave to record the screen."""
    if QGuiApplication.platformName() not in ("xcb", "windows"):
        return None
    area = screen.availableGeometry().translated(-screen.geometry().topLeft())
    picture = screen.grabWindow(0, area.x(), area.y(), area.width(), area.height()).toImage()
    return None if picture.isNull() else picture
