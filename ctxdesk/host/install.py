"""Put the hook into a DSH home, take it out, and say whether DSH would load it.

Files are written before the row that names them and deleted after it, so DSH starts wherever this is cut short.
"""

import contextlib
import glob
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from ctxdesk.atomic import write_atomically
from ctxdesk.errors import CtxdeskError
from ctxdesk.host import bundle, exchange, hookcopy, patchfile, state
from ctxdesk.host.hookcopy import Hook
from ctxdesk.host.patchfile import Refused
from ctxdesk.i18n import tr, trn

_COPIES = "./ctxdesk/hook/"
_UNLOAD_SECONDS = 5
# These profiles read the patch file only when they start.
_NOT_WATCHING = ("sdk", "headless")


class HookStatus(msgspec.Struct, frozen=True):
    """What the files in a home say. Whether a running DSH has loaded the hook is for `state` to say."""

    connected: bool = False
    """DSH would load the hook, by the patch row or as a bundle in some profile."""
    outdated: bool = False
    """What is installed is not the hook that this ctxdesk ships."""
    problem: str | None = None
    by_patch: bool = False
    bundle_profiles: tuple[str, ...] = ()


def patch_path(home: Path) -> Path:
    return home / "cordis.patch.yml"


def hook_status(home: Path) -> HookStatus:
    """Reads a few small files, parses no YAML and never raises."""
    problems: list[str] = []
    by_patch = outdated = False
    try:
        with _explained(home):
            lines = patchfile.block_row(_read(patch_path(home)) or "")
    except CtxdeskError as error:
        problems.append(str(error))
    else:
        if lines is not None:
            row = hookcopy.read_row(lines)
            by_patch = row is not None and hookcopy.is_whole(row, home)
            outdated = _differs(lines, _row_lines)
            if not by_patch:
                problems.append(tr("The hook's files are missing or damaged, so DSH skips it. Install it again."))

    loading = []
    for profile, package in bundle.profiles(home).items():
        lines = bundle.patch_lines(package)
        if lines == ["[]"]:
            continue
        row = hookcopy.read_row(lines)
        # Without a row of ours, the profile was given the hook's source folder.
        if hookcopy.is_whole(row, package) if row else os.path.isfile(package / hookcopy.ENTRY):  # noqa: PTH113
            loading.append(profile)
            outdated |= row is not None and _differs(lines, bundle.row_lines)
        else:
            problems.append(
                tr(
                    "Profile {profile} lists the hook as a plugin, but its files are missing and DSH may not start. "
                    "Install it again.",
                    profile=profile,
                )
            )
    return HookStatus(by_patch or bool(loading), outdated, " ".join(problems) or None, by_patch, tuple(loading))


def check_patch_file(home: Path) -> None:
    """Raise CtxdeskError if the patch file would stop DSH from starting. Slower than `hook_status`."""
    try:
        if (text := _read(patch_path(home))) is not None:
            patchfile.check(text)
    except (Refused, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CtxdeskError(
            tr("DSH may not start with {path}: {reason}.", path=patch_path(home), reason=reason)
        ) from error


def install(home: Path) -> str:
    """Install, upgrade or repair the hook, and say what happened."""
    path = patch_path(home)
    with _explained(home):
        hook = hookcopy.shipped()
        bundle_changed = bundle.is_wanted(home) and _write_bundle(home, hook)
        _edited(path, hook)  # A file that will be refused must cost no copy.
        _make_own_folder(home)
        copied = hookcopy.write_copy(hook, home / _COPIES)
        before, after = _edited(path, hook)
        if after != before:
            _write(path, after)
        _sweep_drafts(path)
    previous = None
    with contextlib.suppress(Refused):
        previous = hookcopy.read_row(patchfile.block_row(before or "") or [])
    if previous is None or previous.digest != hook.digest:
        # The previous copy stays: a DSH that is starting or running may still read it.
        hookcopy.prune(home / _COPIES, {hook.digest, previous.digest if previous else ""})

    if after == before and copied:
        return tr("The hook's files were restored. Restart DSH to load them.")
    if bundle_changed and (profiles := bundle.profiles(home)):
        return tr(
            "The hook is installed in {path}. Restart DSH: it is also a plugin of {profiles}, which loads at start.",
            path=path,
            profiles=", ".join(profiles),
        )
    if after == before:
        return tr("The hook is already installed and up to date.")
    done = tr("The hook was upgraded.") if previous else tr("The hook was added to {path}.", path=path)
    return f"{done} {tr('A running DSH web loads it within seconds; restart any other DSH that is running.')}"


def uninstall(home: Path) -> str:
    """Remove the hook, its reports and waiting requests, and undo the edit. Waits briefly for a running DSH web."""
    path = patch_path(home)
    with _explained(home):
        before = _read(path)
        installed = (home / _COPIES).exists() or "ctxdesk" in (before or "")
        after = patchfile.remove(before) if before is not None and installed else before
        present = after != before or (home / _COPIES).exists() or bundle.folder(home).exists()
        if after != before:
            _write(path, after)
        _sweep_drafts(path)
        bundle.remove(home)
        pids = _hosts_left(home, _UNLOAD_SECONDS if after != before else 0)
        waiting = len(exchange.files(home, "requests"))
        _remove_own_files(home)
    sentences = [tr("The hook was removed.") if present else tr("The hook is not installed.")]
    if waiting:
        sentences.append(trn("{n} waiting request was dropped.", "{n} waiting requests were dropped.", waiting))
    if pids:
        sentences.append(tr("Restart DSH (pid {pids}), which still runs it.", pids=", ".join(map(str, pids))))
    for profile, package in bundle.profiles(home).items():
        command = f"dsh plugin --profile {profile} remove {bundle.PACKAGE}"
        if bundle.patch_lines(package) == ["[]"]:
            sentences.append(
                tr(
                    "Profile {profile} still lists it as a plugin, now empty. "
                    "To delete that too, run `{command}` and uninstall again.",
                    profile=profile,
                    command=command,
                )
            )
        else:
            sentences.append(
                tr(
                    "Profile {profile} has a copy of its own as a plugin. Remove it with `{command}`.",
                    profile=profile,
                    command=command,
                )
            )
    return " ".join(sentences)


def bundle_folder(home: Path) -> Path:
    """The folder to give to `dsh plugin add`, created or brought up to date."""
    with _explained(home):
        _write_bundle(home, hookcopy.shipped())
    return bundle.folder(home)


def _row_lines(hook: Hook) -> list[str]:
    return hookcopy.row_lines(hook, _COPIES, in_bundle=False)


def _differs(lines: list[str], row_for: Callable[[Hook], list[str]]) -> bool:
    try:
        return lines != row_for(hookcopy.shipped())
    except (OSError, CtxdeskError):
        return False


def _write_bundle(home: Path, hook: Hook) -> bool:
    _make_own_folder(home)
    return bundle.write(home, hook)


def _make_own_folder(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = exchange.exchange_folder(home)
    own.mkdir(mode=0o700, exist_ok=True)
    # Some shared drives have no modes to set.
    with contextlib.suppress(OSError):
        own.chmod(0o700)


def _hosts_left(home: Path, patience: float) -> list[int]:
    """The hosts that still run the hook, once those that watch the patch file have had time to unload it."""
    deadline = time.monotonic() + patience
    while True:
        hosts = state.read_state(home).hosts
        if time.monotonic() >= deadline or all(host.profile in _NOT_WATCHING for host in hosts):
            return [host.pid for host in hosts]
        time.sleep(0.05)


def _remove_own_files(home: Path) -> None:
    own = exchange.exchange_folder(home)
    if not own.is_dir():
        return
    # First the copies: a host that still runs the hook stops making folders once its own files are gone.
    if (home / _COPIES).exists():
        shutil.rmtree(home / _COPIES)
    # Queued requests go too: applied by a later install, they would come as a surprise.
    for path in own.iterdir():
        if path != bundle.folder(home):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        own.rmdir()


@contextlib.contextmanager
def _explained(home: Path) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise CtxdeskError(tr("{path} was left alone: {reason}.", path=patch_path(home), reason=error)) from error
    except OSError as error:
        raise CtxdeskError(
            tr("Cannot use {path}: {reason}.", path=error.filename or home, reason=error.strerror or error)
        ) from error


def _read(path: Path) -> str | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refused(tr("it is not an ordinary file"))
        # Comments in another encoding do not trouble DSH, and must come back byte for byte.
        return path.read_bytes().decode("utf-8", "surrogateescape")
    except FileNotFoundError:
        return None


def _edited(path: Path, hook: Hook) -> tuple[str | None, str]:
    before = _read(path)
    after = patchfile.add(before, _row_lines(hook))
    if after != before:
        _mode_to_keep(path)
    return before, after


def _mode_to_keep(path: Path) -> int:
    """Refuse a file that replacing would change in more than its text."""
    if not path.exists():
        if path.is_symlink():
            raise Refused(tr("it is a link to a file that does not exist"))
        return 0o644
    status = path.stat()
    if not status.st_mode & stat.S_IWUSR:
        raise Refused(tr("it is read-only"))
    if status.st_nlink > 1:
        raise Refused(tr("it has other hard links, which would keep the old text"))
    if sys.platform != "win32" and status.st_uid != os.geteuid():
        raise Refused(tr("it belongs to another user; run ctxdesk as that user"))
    return stat.S_IMODE(status.st_mode)


def _write(path: Path, text: str | None) -> None:
    mode = _mode_to_keep(path)
    if text is None and not path.is_symlink():
        path.unlink()
        return
    target = path.resolve()
    write_atomically(target, ("[]\n" if text is None else text).encode("utf-8", "surrogateescape"), mode=mode)
    with contextlib.suppress(OSError):
        target.chmod(mode)  # Undo the umask.


def _sweep_drafts(path: Path) -> None:
    """Delete what an install that was killed left beside the patch file."""
    target = Path(os.path.realpath(path))
    for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.tmp"):
        with contextlib.suppress(OSError):
            draft.unlink()
