"""Which DSH homes a command works on."""

import argparse
from pathlib import Path

from ctxdesk.places import absolute, default_home


def homes(args: argparse.Namespace) -> list[Path]:
    """Never empty. The first is the one that `hook` and `doctor` act on."""
    return [absolute(args.home) if args.home else default_home()]
