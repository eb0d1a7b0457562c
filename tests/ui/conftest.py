import gc

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from ctxdesk.settings import load_settings
from ctxdesk.ui.desk import Desk
from ctxdesk.ui.feed import Feed
from ctxdesk.ui.preferences import Preferences
from tests.ui.offscreen import environment


@pytest.fixture(scope="session")
def qapp(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment(tmp_path_factory.mktemp("screen")).items():
            patch.setenv(name, value)
        app = QApplication(["ctxdesk"])
    app.setQuitOnLastWindowClosed(False)
    return app


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore("This plugin does not support", "systemTrayWindowChanged", extend=True))


@pytest.fixture(autouse=True)
def _apart_from_the_users_desktop(qapp, monkeypatch, tmp_path):
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    yield
    for widget in qapp.topLevelWidgets():
        widget.close()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()


@pytest.fixture
def home(tmp_path):
    """The same folder as $DSH_HOME."""
    return tmp_path / "home"


@pytest.fixture
def start(qtbot):
    """Start the whole application on $DSH_HOME, and return its Desk with the card open. `alerts` records them."""
    desks = []

    def started():
        settings = load_settings()
        feed = Feed(None, settings)
        feed.real.mark_greeted()
        desks.append(desk := Desk(feed, Preferences(settings), None))
        desk.alerts = []
        feed.alerted.connect(desk.alerts.append)
        # With no tray, the card opens once the first session is known.
        qtbot.waitUntil(lambda: desk.presenter.is_open, timeout=30_000)
        return desk

    yield started
    for desk in desks:
        desk.close()


@pytest.fixture
def until(qtbot):
    return lambda check: qtbot.waitUntil(lambda: bool(check()), timeout=30_000)
