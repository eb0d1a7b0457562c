"""`ctxdesk-tray`: ctxdesk for a start with no terminal, where an error must find another way to the user."""

import contextlib
import io
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from ctxdesk.cli.main import main as run_command
from ctxdesk.i18n import tr
from ctxdesk.launch import child_environment
from ctxdesk.places import own_folder

_MAX_LOG_BYTES = 256_000
_MAX_SHOWN = 1500
_OUR_ERROR = "ctxdesk: "


def log_path() -> Path:
    return own_folder("state") / "tray.log"


class Transcript(io.TextIOBase):
    """Stands in for stderr. It keeps a log of bounded size, and the latest text for showing."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._unshown = ""
        self._ends_in_error = False

    def write(self, text: str) -> int:
        if text.strip():
            self._ends_in_error = text.startswith(_OUR_ERROR)
        self._unshown = (self._unshown + text)[-_MAX_SHOWN:]
        with contextlib.suppress(OSError):
            path = log_path()
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.exists() and path.stat().st_size > _MAX_LOG_BYTES:
                path.unlink()
            path.touch(mode=0o600)
            with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        return len(text)

    def flush(self) -> None:
        # When Qt is about to abort, ctxdesk flushes its error and ends the process on the spot.
        if self._ends_in_error:
            self.report()

    def report(self) -> None:
        text = self.take()
        if text:
            self._show(f"{text.removeprefix(_OUR_ERROR)}\n\n{tr('`ctxdesk doctor` checks the set-up.')}")

    def take(self) -> str:
        text, self._unshown, self._ends_in_error = self._unshown.strip(), "", False
        return text


def main(argv: Sequence[str] | None = None, show: Callable[[str], None] | None = None) -> int:
    transcript = Transcript(show or show_error)
    with contextlib.redirect_stderr(transcript), contextlib.redirect_stdout(sys.stdout or transcript):
        try:
            status = run_command(argv)
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except Exception:
            transcript.write(traceback.format_exc())
            status = 1
    if status:
        transcript.report()
    # Closing flushes, which would show a complaint that did not stop the run.
    transcript.take()
    return status


def show_error(text: str) -> None:
    """Without Qt, which may be what failed."""
    if sys.__stderr__:
        print(f"{_OUR_ERROR}{text}", file=sys.__stderr__, flush=True)
    with contextlib.suppress(KeyError, OSError, RuntimeError, ValueError):
        _show(text)


if sys.platform == "win32":
    import ctypes

    _ERROR_ICON, _IN_FRONT = 0x10, 0x10000

    def _show(text: str) -> None:
        ctypes.windll.user32.MessageBoxW(None, text, "ctxdesk", _ERROR_ICON | _IN_FRONT)

elif sys.platform == "darwin":

    def _show(text: str) -> None:
        # As an argument, the text cannot be taken for script.
        script = 'on run argv\ndisplay alert "ctxdesk" message (item 1 of argv) as critical\nend run'
        subprocess.run(["/usr/bin/osascript", "-e", script, "--", text], env=child_environment(), check=False)

else:

    def _show(text: str) -> None:
        import html

        from jeepney import DBusAddress, new_method_call
        from jeepney.io.blocking import open_dbus_connection

        name = "org.freedesktop.Notifications"
        body, critical = html.escape(text, quote=False), {"urgency": ("y", 2)}
        arguments: tuple[object, ...] = ("ctxdesk", 0, "dialog-error", "ctxdesk", body, [], critical, -1)
        call = new_method_call(
            DBusAddress("/" + name.replace(".", "/"), name, name), "Notify", "susssasa{sv}i", arguments
        )
        with open_dbus_connection() as bus:
            bus.send_and_get_reply(call, timeout=5)


if __name__ == "__main__":
    raise SystemExit(main())
