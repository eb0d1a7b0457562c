"""The whole application in one process, on made-up logs."""

import shutil
import subprocess
import sys

from PySide6.QtCore import QPoint

from ctxdesk.host.state import read_state
from ctxdesk.settings import Settings
from ctxdesk.ui.desk import Desk
from ctxdesk.ui.feed import Feed
from ctxdesk.ui.preferences import Preferences
from tests.logs import session, turn, write_log
from tests.ui.scenes import texts


def trigger(desk, *path):
    menu = desk.menu
    menu.fill()
    for name in path:
        (action,) = (action for action in menu.actions() if name in action.text())
        menu = action.menu()
    action.trigger()


def test_the_card_updates_live_but_stays_on_its_session(start, until, home):
    first = session(home, "first", used=100_000, title="First")
    desk = start()
    content = desk.presenter.card.content
    session(home, "second", used=820_000, title="Second")
    until(lambda: desk.tray.face.percent == 82 and desk.alerts)
    first.reply("", 200_000)
    first.flush()
    until(lambda: "200K / 1.0M · 20%" in texts(content))
    content.capsule.click()
    content.window_control.presets[512_000].click()
    content.window_control.apply.click()
    until(lambda: "Window 512K (inactive)" in texts(content))
    assert [read_state(home).pending_window(name) is not None for name in ("first", "second")] == [True, False]

    shutil.rmtree(first.path.parent)
    until(lambda: "This session's log is gone or cannot be read." in texts(content))


def test_a_bad_log_is_named_beside_the_good_one(start, until, home):
    session(home, used=100_000)
    path = write_log(home, "session.v99.jsonl.zstd", b"")
    card = start().presenter.card
    until(lambda: str(path) in card.content.problems.full_text)
    assert "100K / 1.0M · 10%" in texts(card)


def test_the_menu_lists_pins_and_snoozes(start, until, home):
    session(home, "old", used=300_000, title="R&D")
    new = session(home, "new", used=100_000, title="New")
    desk = start()
    until(lambda: len(desk.feed.view.recent) == 2)
    desk.menu.fill()
    assert {"30% · R&&D", "10% · New"} <= {action.text() for action in desk.menu.actions()}
    trigger(desk, "Pin", "R&&D")
    until(lambda: desk.tray.face.percent == 30)
    trigger(desk, "Snooze", "30 minutes")
    until(lambda: desk.feed.view.snooze[1])
    desk.presenter.close()
    turn(new, 810_000)
    until(lambda: 81 in [each.percent for each in desk.feed.view.recent])
    trigger(desk, "Pin", "Follow")
    until(lambda: desk.tray.face.percent == 81)
    assert (desk.alerts, desk.presenter.is_open) == ([], False)

    trigger(desk, "Resume alerts")
    until(lambda: not desk.feed.view.snoozed(desk.feed.view.snooze[0] + 1))
    turn(new, 820_000)
    until(lambda: desk.presenter.is_open)
    assert [alert.kind for alert in desk.alerts] == ["second"]


def test_a_simulation_stays_in_memory_and_real_alerts_go_on(start, until, home, tmp_path):
    log = session(home, used=100_000)
    desk = start()
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    trigger(desk, "Simulate", "90%")
    assert (desk.tray.face.percent, [alert.simulated for alert in desk.alerts]) == (90, [True])
    assert not desk.presenter.card.content.handoff.primary.isEnabled()
    assert files == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    turn(log, 720_000)
    until(lambda: len(desk.alerts) == 2)
    trigger(desk, "End the simulation")
    until(lambda: desk.tray.face.percent == 72 and "A session" in texts(desk.presenter.card))


def test_a_card_that_is_busy_elsewhere_does_not_use_up_a_sessions_opening(start, until, home):
    other = session(home, "other", used=100_000, title="Other")
    session(home, "shown", used=100_000, title="Shown")
    desk = start()
    until(lambda: desk.feed.view.shown)
    turn(other, 810_000)
    until(lambda: desk.alerts and "Show the active session" in texts(desk.presenter.card))
    desk.presenter.close()
    until(lambda: desk.feed.view.shown_key is None)
    turn(other, 860_000)
    until(lambda: "Other" in texts(desk.presenter.card))


def test_a_notification_from_an_ended_simulation_opens_the_active_session(start, until, home):
    session(home, used=100_000)
    desk = start()
    trigger(desk, "Simulate", "90%")
    trigger(desk, "End the simulation")
    desk.notifier.clicked.emit(desk.alerts[0].snapshot.key)
    until(lambda: "A session" in texts(desk.presenter.card))


def test_with_only_an_unreadable_log_the_card_does_not_ask_for_a_first_session(start, until, home):
    write_log(home, "session.v99.jsonl.zstd", b"")
    content = start().presenter.card.content
    until(lambda: content.absence.full_text.startswith("No readable session"))


def test_a_card_that_is_made_ahead_stays_unseen_and_opens_with_the_latest_figures(start, until, home):
    log = session(home, used=100_000)
    desk = start()
    presenter = desk.presenter
    presenter.close()
    presenter.prepare(QPoint())
    card = presenter.card
    assert (card.isVisible(), presenter.is_open) == (False, False)
    assert card.content.head.usage.text() == "100K / 1.0M · 10%"
    turn(log, 200_000)
    until(lambda: desk.tray.face.percent == 20)
    presenter.open(None, QPoint(), asked=True, trayless=False)
    assert presenter.card is card
    assert "200K / 1.0M · 20%" in texts(card)


def test_with_no_tray_the_start_does_not_reopen_a_card_that_the_user_has_closed(until):
    desk = Desk(Feed(None, Settings()), Preferences(Settings()), None)
    desk.open_card()
    desk.presenter.close()
    until(lambda: desk.dialog)
    was_open = desk.presenter.is_open
    desk.close()
    assert not was_open


def test_pyside_keeps_no_source_of_later_imports():
    script = "import linecache, ctxdesk.ui.app; print([path for path in linecache.cache if path.endswith('.py')])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
