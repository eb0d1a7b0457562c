"""What the doctor says of a real desktop."""

import sys

import pytest

from tests.desktop.desktop import PATIENCE, Desktop
from tests.desktop.test_other_desktops import Xfce
from tests.host.dsh import until


@pytest.mark.parametrize(("kind", "tray"), [(Desktop, "XEmbed"), (Xfce, "StatusNotifier")])
def test_it_sees_a_tray_and_a_notification_daemon_come(tmp_path, kind, tray):
    with kind(tmp_path, tray=False, daemon=False) as desktop:

        def doctor():
            return desktop.run(sys.executable, "-m", "ctxdesk", "doctor")

        bare = doctor()
        assert "[warning] No tray is running" in bare
        assert "[warning] No notification daemon answers." in bare
        assert "Qt needs" not in bare
        desktop.start_tray()
        desktop.start_daemon()
        until(lambda: f"[ok]      Tray: {tray}." in doctor(), PATIENCE)
        assert "[ok]      Notifications go to dunst." in doctor()
        del desktop.env["DBUS_SESSION_BUS_ADDRESS"]
        desktop.env["DISPLAY"] = "no such display"
        lost = doctor()
        assert "[warning] There is no session bus" in lost
        assert "[problem] Cannot reach the display" in lost
