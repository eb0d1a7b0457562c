"""`ctxdesk hook`: install, uninstall, status and path."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ctxdesk.cli.homes import homes
from ctxdesk.errors import CtxdeskError
from ctxdesk.host import install
from ctxdesk.host.state import read_state
from ctxdesk.i18n import tr


def run(args: argparse.Namespace) -> int:
    home = homes(args)[0]
    match args.action:
        case "install":
            print(install.install(home))
        case "uninstall":
            print(install.uninstall(home))
        case "path":
            print(install.bundle_folder(home))
        case _:
            print(*_installation(home), *_hosts(home), sep="\n")
    return 0


def _installation(home: Path) -> Iterator[str]:
    status = install.hook_status(home)
    if status.by_patch:
        yield tr("The hook is installed in {path}.", path=install.patch_path(home))
    for profile in status.bundle_profiles:
        yield tr("The hook is a plugin of profile {profile}.", profile=profile)
    if status.problem:
        yield status.problem
    elif not status.connected:
        yield tr("The hook is not installed in {home}. Install it with `ctxdesk hook install`.", home=home)
    if status.outdated:
        yield tr("It differs from the hook that this ctxdesk ships. Replace it with `ctxdesk hook install`.")
    try:
        install.check_patch_file(home)
    except CtxdeskError as error:
        yield str(error)


def _hosts(home: Path) -> Iterator[str]:
    hosts = read_state(home).hosts
    if not hosts:
        yield tr("No running DSH has loaded the hook.")
    for host in hosts:
        yield tr(
            "Running: DSH {dsh}, profile {profile}, pid {pid}, hook {hook}. Abilities: {abilities}",
            dsh=_plain(host.dsh_version),
            profile=_plain(host.profile),
            pid=host.pid,
            hook=_plain(host.hook_version),
            abilities=_plain(", ".join(sorted(host.abilities))),
        )
        for ability, reason in sorted(host.lacks.items()):
            yield "  " + tr("Without {ability}: {reason}", ability=_plain(ability), reason=_plain(reason))


def _plain(text: str | None) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text) if text else "—"
