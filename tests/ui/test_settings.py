"""The settings dialog, and the file behind it."""

from PySide6.QtCore import Qt

from ctxdesk.settings import load_settings, settings_path
from ctxdesk.ui.theme import DARK
from tests.logs import session, turn
from tests.ui.scenes import texts


def enter(qtbot, field, text):
    field.selectAll()
    field.insert(text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def write_settings(data):
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    settings_path().write_bytes(data)


def test_language_and_theme_apply_at_once_and_are_saved(start, home):
    session(home, used=100_000)
    desk = start()
    desk.open_settings()
    desk.dialog.choices["language", "zh"].click()
    desk.dialog.choices["theme", "dark"].click()
    desk.dialog.switches["veil"].click()
    assert ("宽裕" in texts(desk.presenter.card), "语言" in texts(desk.dialog)) == (True, True)
    assert not desk.presenter.card.countdown.isActive()
    assert desk.presenter.card.grab().toImage().pixelColor(5, 5).name() == DARK.surface
    saved = load_settings()
    assert (saved.language, saved.theme, saved.veil) == ("zh", "dark", False)


def test_levels_a_token_alert_and_another_home_apply_at_once(start, until, qtbot, tmp_path):
    log = session(tmp_path / "wsl", used=100_000)
    desk = start()
    desk.open_settings()
    dialog = desk.dialog
    enter(qtbot, dialog.levels, "90, 50")
    assert "three rising percentages" in dialog.error.full_text
    enter(qtbot, dialog.levels, "40%，50%，60%")
    enter(qtbot, dialog.tokens, "200K")
    enter(qtbot, dialog.new_home, f'"{tmp_path / "wsl"}"')
    assert (dialog.isVisible(), dialog.error.full_text) == (True, "")
    until(lambda: desk.tray.face.percent == 10)
    for count, used in enumerate((210_000, 410_000), 1):
        turn(log, used)
        until(lambda count=count: len(desk.alerts) == count)
    assert [alert.kind for alert in desk.alerts] == ["tokens", "first"]


def test_an_edit_by_hand_applies_and_a_broken_file_is_named_and_never_overwritten(start, until):
    desk = start()
    write_settings(b"\xef\xbb\xbf[CtxDesk]\r\nTheme = DARK\r\n")
    until(lambda: desk.preferences.settings.theme == "dark")
    write_settings(broken := b"[ctxdesk]\nwhat is this\n")
    until(lambda: "line 2" in desk.presenter.card.content.problems.full_text)
    desk.open_settings()
    desk.dialog.switches["veil"].click()
    assert (desk.preferences.settings.veil, settings_path().read_bytes()) == (False, broken)
    assert "line 2" in desk.dialog.error.full_text
