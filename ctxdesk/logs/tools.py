"""What a tool call was about, from arguments that the model wrote and that may be anything."""

import ntpath
import posixpath
from typing import Any

import msgspec

_EDITOR_WRITES = ("create", "str_replace", "insert")
_SUBJECT_LENGTH = 120


class _Arguments(msgspec.Struct, gc=False):
    file_path: Any = None
    path: Any = None
    command: Any = None
    pattern: Any = None
    query: Any = None
    url: Any = None
    description: Any = None


class Call(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """`subject` is the file, command or query; `writes` is the file that a successful call changes."""

    name: str
    subject: str = ""
    writes: str | None = None


_arguments = msgspec.json.Decoder(_Arguments)


def describe_call(name: str, arguments: str | bytes) -> Call:
    try:
        given = _arguments.decode(arguments)
    except (msgspec.DecodeError, RecursionError):
        return Call(name)
    if name == "str_replace_editor":
        subject, writes = given.path, given.command in _EDITOR_WRITES
    else:
        subject = given.file_path or given.command or given.pattern or given.query or given.url or given.path
        subject, writes = subject or given.description, name in ("write", "edit") and bool(given.file_path)
    if not isinstance(subject, str):
        return Call(name)
    return Call(name, subject[:_SUBJECT_LENGTH], subject if writes else None)


def changed_path(written: str, cwd: str | None, meta: msgspec.Raw | None = None) -> str:
    """The absolute path of a changed file, by the rules of the system that wrote the log rather than this one."""
    try:
        reported = _arguments.decode(meta).path if meta else None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        reported = None
    if isinstance(reported, str) and reported:
        written = reported
    base = cwd or written
    flavour = ntpath if not base.startswith("/") and ntpath.splitdrive(base)[0] else posixpath
    return str(flavour.normpath(flavour.join(cwd or "", written)))
