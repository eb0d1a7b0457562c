"""The light dimming behind a card that the user opened."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QBackingStore, QGuiApplication, QImage, QMouseEvent, QPainter, QPaintEvent, QScreen
from PySide6.QtWidgets import QWidget

from ctxdesk.ui.theme import VEIL

_BLUR = 8
# A 4K screen is 33 MB, so it is read and painted in bands.
_BAND_PIXELS = 50_000


class Patch(NamedTuple):
    """A part of the screen, so small that stretching it blurs it. `at` is its place in a picture of the whole."""

    at: QPoint
    picture: QImage

    @classmethod
    def of(cls, screen: QScreen, area: QRect) -> "Patch":
        """The picture is null if the screen cannot be read. macOS would ask for leave to record it."""
        platform, whole = QGuiApplication.platformName(), screen.availableGeometry()
        if platform not in ("xcb", "windows") or not whole.intersects(area):
            return cls(QPoint(), QImage())
        # Scaling smears the edges of whatever will stand on `area` a little beyond it.
        small = _shrunk((area.adjusted(-_BLUR, -_BLUR, _BLUR, _BLUR) & whole).translated(-whole.topLeft()))
        area = QRect(small.topLeft() * _BLUR, small.size() * _BLUR) & QRect(QPoint(), whole.size())
        picture = QImage(small.size(), QImage.Format.Format_RGB32)
        # On Windows each look at the screen may wait for a frame.
        rows = area.height() if platform == "windows" else _band_rows(area.width(), screen)
        with QPainter(picture) as painter:
            for band in _bands(area, rows):
                corner = band.topLeft() + whole.topLeft() - screen.geometry().topLeft()
                seen = screen.grabWindow(0, corner.x(), corner.y(), band.width(), band.height()).toImage()
                if seen.isNull():
                    return cls(QPoint(), seen)
                place = _shrunk(band).translated(-small.topLeft())
                painter.drawImage(place, seen.scaled(place.size(), mode=Qt.TransformationMode.SmoothTransformation))
        return cls(small.topLeft(), picture)


class Veil(QWidget):
    """It leaves the panels uncovered, and is deleted on closing: a picture of the screen is private."""

    clicked = Signal()

    def __init__(self, screen: QScreen) -> None:
        kind = Qt.WindowType
        # Unlike the card it does not stay on top, so it appears under a card that is already there.
        super().__init__(
            None, kind.Tool | kind.FramelessWindowHint | kind.WindowDoesNotAcceptFocus | kind.NoDropShadowWindowHint
        )
        self.setWindowTitle("ctxdesk veil")
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setGeometry(screen.availableGeometry())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class _Tint(Veil):
    def __init__(self, screen: QScreen) -> None:
        super().__init__(screen)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), VEIL)


class _Blur(Veil):
    """It paints the screen itself, as Qt would keep a buffer of the whole window."""

    def __init__(self, screen: QScreen, behind: QImage) -> None:
        super().__init__(screen)
        self._behind = behind
        self.setAttribute(Qt.WidgetAttribute.WA_PaintOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_NoSystemBackground)

    def paintEngine(self) -> None:  # type: ignore[override]
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        window, rows = self.windowHandle(), _band_rows(self.width(), self.screen())
        # At a fractional scale, bands that did not overlap would leave seams.
        buffer, store = QRect(0, 0, self.width(), rows + 2), QBackingStore(window)
        store.resize(buffer.size())
        for band in filter(event.rect().intersects, _bands(self.rect(), rows)):
            store.beginPaint(buffer)
            with QPainter(store.paintDevice()) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(QRect(-band.topLeft(), self._behind.size() * _BLUR), self._behind)
            store.endPaint()
            store.flush(buffer.translated(band.topLeft()) & self.rect(), window, -band.topLeft())


def veil_over(screen: QScreen, covered: Patch) -> Veil:
    """`covered` is what the card hides."""
    behind = Patch.of(screen, screen.availableGeometry()).picture
    if behind.isNull():
        return _Tint(screen)
    with QPainter(behind) as painter:
        painter.drawImage(covered.at, covered.picture)
        painter.fillRect(behind.rect(), VEIL)
        # Each pixel is mixed with its neighbours, or stretching would show squares.
        painter.setOpacity(0.5)
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            painter.drawImage(x, y, behind.copy())
    return _Blur(screen, behind)


def _band_rows(width: int, screen: QScreen) -> int:
    return _BLUR * max(1, int(_BAND_PIXELS / screen.devicePixelRatio() ** 2 / width / _BLUR))


def _bands(area: QRect, rows: int) -> Iterator[QRect]:
    return (area & QRect(area.x(), top, area.width(), rows) for top in range(area.top(), area.bottom() + 1, rows))


def _shrunk(area: QRect) -> QRect:
    left, top, right, bottom = (edge // _BLUR for edge in (area.left(), area.top(), area.right(), area.bottom()))
    return QRect(QPoint(left, top), QPoint(right, bottom))
