"""`ctxdesk` with no command."""

import argparse
import gc
import sys

from ctxdesk.errors import CtxdeskError
from ctxdesk.i18n import tr
from ctxdesk.simulation import parse_ratio


def run(args: argparse.Namespace) -> int:
    ratio = None if args.simulate is None else parse_ratio(args.simulate)
    # Importing makes many objects and no garbage, so looking for some would only delay the icon.
    gc.disable()
    try:
        from ctxdesk.ui.app import run_tray
    except ImportError as error:
        raise CtxdeskError(cannot_start(str(error))) from error
    finally:
        gc.freeze()
        gc.enable()
    return run_tray(args.home, args.settings, demo=args.demo, simulate=ratio)


def cannot_start(cause: str) -> str:
    lines = [tr("Qt cannot start: {cause}", cause=cause)]
    if sys.platform == "linux":
        lines += [
            tr("Install its system libraries. On Debian or Ubuntu:"),
            "  sudo apt install libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 libxkbcommon-x11-0"
            " libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0",
        ]
    return "\n".join([*lines, tr("`ctxdesk status` works without it.")])
