"""The light dimming behind a card that the user opened."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QMouseEvent, QPainter, QPaintEvent, QScreen
from PySide6.QtWidgets import QWidget

from ctxdesk.ui.theme import VEIL

_BLUR = 4


class Veil(QWidget):
    """It leaves the panels uncovered, and is deleted on closing: a picture of the screen is large, and private."""

    clicked = Signal()

    def __init__(self, screen: QScreen) -> None:
        kind = Qt.WindowType
        super().__init__(
            None,
            kind.Tool
            | kind.FramelessWindowHint
            | kind.WindowStaysOnTopHint
            | kind.WindowDoesNotAcceptFocus
            | kind.NoDropShadowWindowHint,
        )
        self._behind = _blurred(screen)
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


def _blurred(screen: QScreen) -> QImage | None:
    """The screen, shrunk so that stretching it blurs it. macOS would ask for leave to record the screen."""
    if QGuiApplication.platformName() not in ("xcb", "windows"):
        return None
    area = screen.availableGeometry().translated(-screen.geometry().topLeft())
    picture = screen.grabWindow(0, area.x(), area.y(), area.width(), area.height()).toImage()
    if picture.isNull():
        return None
    size = QSize(area.width() // _BLUR, area.height() // _BLUR)
    small = picture.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)
    small.setDevicePixelRatio(1)
    with QPainter(small) as painter:
        painter.fillRect(small.rect(), VEIL)
    return small
