"""Start Qt, or say why it cannot start, and run the tray."""

import os
import signal
import socket
import sys

from PySide6.QtCore import QLocale, QMessageLogContext, QSocketNotifier, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QPixmap, QPixmapCache
from PySide6.QtWidgets import QApplication

from ctxdesk import i18n
from ctxdesk.cli.tray import cannot_start
from ctxdesk.errors import CtxdeskError
from ctxdesk.heap import share_one_heap
from ctxdesk.i18n import tr
from ctxdesk.settings import Settings
from ctxdesk.ui.desk import Desk
from ctxdesk.ui.feed import Feed
from ctxdesk.ui.icon import EMBLEM, draw_ring
from ctxdesk.ui.instance import Instance, Knock
from ctxdesk.ui.preferences import Preferences

_PIXMAP_CACHE_KB = 128


def run_tray(home: str | None, settings: Settings, *, demo: bool, simulate: float | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise CtxdeskError(
            tr("There is no display. Start ctxdesk from a desktop session, or use `ctxdesk status` here.")
        )
    knock, instance = Knock(demo=demo, simulate=simulate), Instance()
    if not instance.claim(knock):
        print(tr("ctxdesk is already running, and was asked to open its card."))
        return 0
    share_interpreter()
    share_one_heap()
    app = _start_qt()
    desk = Desk(Feed(home, settings), Preferences(settings), home)
    instance.knocked.connect(desk.answer)
    instance.listen()
    if knock != Knock():
        desk.answer(knock)
    wake_up = _quit_on_signals(app)
    try:
        return app.exec()
    finally:
        desk.close()
        instance.release()
        for end in wake_up:
            end.close()


def share_interpreter() -> None:
    """The monitor's thread must not keep the UI waiting."""
    sys.setswitchinterval(0.001)


def _start_qt() -> QApplication:
    complaints: list[str] = []

    def on_message(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        complaints.append(message)
        # Qt aborts as soon as this returns.
        if kind == QtMsgType.QtFatalMsg:
            display = next((line for line in complaints if "connect to display" in line), None)
            advice = tr("Cannot reach the display ({cause}). Check DISPLAY, or use `ctxdesk status`.", cause=display)
            print(f"ctxdesk: {advice if display else cannot_start(complaints[0])}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(on_message)
    app = QApplication(["ctxdesk"])
    qInstallMessageHandler(None)
    app.setQuitOnLastWindowClosed(False)
    app.setDesktopFileName("ctxdesk")
    # Qt would keep up to 10 MB of icons that the tray has shown and will not show again.
    QPixmapCache.setCacheLimit(_PIXMAP_CACHE_KB)
    # Not the 512 px file: X11 is sent the icon of every window, whole.
    app.setWindowIcon(QPixmap.fromImage(draw_ring(EMBLEM, 128)))
    # A program started from the Finder gets no LANG.
    if sys.platform == "darwin" and QLocale.system().uiLanguages()[0].startswith("zh"):
        os.environ.setdefault("LANGUAGE", "zh")
        i18n.system_language.cache_clear()
    return app


def _quit_on_signals(app: QApplication) -> tuple[socket.socket, socket.socket]:
    """Python handles a signal only when it next runs, which in an idle tray takes a nudge."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.fileno())
    QSocketNotifier(ours.fileno(), QSocketNotifier.Type.Read, app).activated.connect(lambda: ours.recv(1))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.exit(0))
    return ours, theirs
