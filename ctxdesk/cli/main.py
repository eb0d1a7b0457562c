"""The command-line grammar. Each command lives in its own module, imported only when it runs."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence

from ctxdesk import __version__
from ctxdesk.errors import CtxdeskError

# An error may quote a log or a folder's name.
_CONTROLS = r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--home", metavar="DIR", default=argparse.SUPPRESS, help="the DSH home (default: $DSH_HOME, else ~/.dsh)"
    )
    parser = argparse.ArgumentParser(
        prog="ctxdesk",
        parents=[common],
        allow_abbrev=False,
        description="Shows how full your DeepSeek Harness sessions are. With no command, runs the tray.",
    )
    parser.add_argument("--version", action="version", version=f"ctxdesk {__version__}")
    parser.add_argument("--demo", action="store_true", help="play a bundled session; needs no DSH")
    parser.add_argument("--simulate", metavar="RATIO", help="show a made-up level, such as 0.82; needs no DSH")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[common], help=summary, description=summary, allow_abbrev=False)

    session_help = "an id or a unique prefix (default: the active session)"
    status = command("status", "print the active session, one session, or all")
    which = status.add_mutually_exclusive_group()
    which.add_argument("--session", help=session_help)
    which.add_argument("--all", action="store_true", help="every session, subagents included")
    status.add_argument("--json", action="store_true", help="print JSON")

    window = command("window", "show, set or clear a session's own window")
    window.add_argument("size", nargs="?", metavar="SIZE", help="256k, 1.5M, 256,000, 25万, or default")
    window.add_argument("--session", help=session_help)

    handoff = command("handoff", "write a handoff document")
    handoff.add_argument("--session", help=session_help)
    handoff.add_argument("--goal", metavar="TEXT", help="what the next session should do")
    handoff.add_argument("--print", action="store_true", help="print the document and write no file")
    handoff.add_argument("--open", action="store_true", help="also open a new session in DSH")
    handoff.add_argument("--json", action="store_true", help="print {path, markdown}")

    command("compact", "have DSH compact a session now; costs a model call").add_argument(
        "--session", help=session_help
    )
    command("hook", "manage the hook inside DSH").add_argument(
        "action", type=str.lower, choices=["install", "uninstall", "status", "path"]
    )
    command("doctor", "check the set-up and say how to mend it")
    return parser


def _complain(message: object) -> None:
    print(f"ctxdesk: {re.sub(_CONTROLS, ' ', str(message))}", file=sys.stderr)


def _apply_settings(args: argparse.Namespace) -> None:
    # Imported late, so that `--help` and `--version` do not pay for them.
    from ctxdesk.i18n import set_language
    from ctxdesk.settings import Settings, load_settings

    try:
        args.settings = load_settings()
    except CtxdeskError as error:
        _complain(error)
        args.settings = Settings()
    set_language(args.settings.language)


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    if not (sys.argv[1:] if argv is None else argv):
        # The usual start of the tray, which need not wait for the grammar to be built.
        return argparse.Namespace(home=None, command=None, demo=False, simulate=None)
    parser = _parser()
    args = parser.parse_args(argv, argparse.Namespace(home=None))
    if args.command and (args.demo or args.simulate is not None):
        parser.error(f"--demo and --simulate run the tray, and do not go with {args.command}")
    return args


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = _arguments(argv)
    if args.command == "status":
        # It makes no reference cycles. Walking the imported modules, then and at exit, would be a tenth of its time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        _apply_settings(args)
        status: int = importlib.import_module(f"ctxdesk.cli.{args.command or 'tray'}").run(args)
        # A windowed build has no stdout.
        if sys.stdout:
            sys.stdout.flush()
    except CtxdeskError as error:
        _complain(error)
        return 1
    except OSError as error:
        # Windows calls a write to a closed pipe an invalid argument.
        closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if not (closed or isinstance(error, BrokenPipeError)):
            _complain(error)
        _drop_unwritable_output()
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _drop_unwritable_output() -> None:
    """Otherwise Python would try again as it exits, and print a traceback."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
