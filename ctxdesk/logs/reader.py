"""Read a log from a cursor onwards. The file is open only while a block of it is being copied."""

import os
import stat
import zlib
from collections.abc import Iterator

import msgspec
import zstandard

from ctxdesk.i18n import tr
from ctxdesk.logs import limits
from ctxdesk.logs.decode import check_format, decode_events, decode_header
from ctxdesk.logs.events import Event, Header
from ctxdesk.logs.find import LogFile
from ctxdesk.logs.frames import decode_frames, frame_too_large, whole_frames
from ctxdesk.logs.limits import MB, LogError

_FIRST_BLOCK = 4096
_BLOCK = 256 * 1024
_TAIL = 128


class Cursor(msgspec.Struct):
    """How far a log has been read, and enough to tell whether that part is still the same."""

    header: Header | None = None
    offset: int = 0
    crc: int = 0
    tail: bytes = b""
    decoded: int = 0
    lines: int = 0
    # DSH ends every frame with a whole line, but a log that was packed again need not.
    partial_line: bytes = b""


def _read(log: LogFile, offset: int, size: int) -> bytes:
    # Without O_NONBLOCK, a pipe under a log's name would block for ever.
    extra = getattr(os, "O_NONBLOCK", 0)
    with open(log.path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | extra)) as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode):
            raise LogError(tr("Corrupt: this is not a regular file."))
        file.seek(offset)
        return file.read(max(0, min(size, found.st_size - offset)))


def ends_as_before(log: LogFile, cursor: Cursor) -> bool:
    """The cheap check for an append. After a torn tail DSH truncates a log, and it may regrow before the next look."""
    return _read(log, cursor.offset - len(cursor.tail), len(cursor.tail)) == cursor.tail


def is_as_before(log: LogFile, cursor: Cursor) -> bool:
    """The full check: every byte up to the cursor."""
    crc = 0
    for offset in range(0, cursor.offset, MB):
        crc = zlib.crc32(_read(log, offset, min(MB, cursor.offset - offset)), crc)
    return crc == cursor.crc


def read_header(log: LogFile) -> Header | None:
    """None while even the first line is unwritten."""
    cursor = Cursor()
    for _ in read_events(log, cursor):
        if cursor.header:
            break
    return cursor.header


def read_events(log: LogFile, cursor: Cursor) -> Iterator[list[Event]]:
    """Yield the complete events after `cursor` in batches, moving it along. A torn tail counts as not yet written.

    Exhaust the iterator, or drop the cursor. Raises LogError or OSError.
    """
    check_format(log.generation)
    for piece in _frames(log, cursor) if log.name.endswith(".zstd") else _plain(log, cursor):
        lines = _whole_lines(piece, cursor)
        if cursor.header is None and lines:
            first, _, rest = bytes(lines).partition(b"\n")
            cursor.header, cursor.lines, lines = decode_header(first), 1, memoryview(rest)
        if cursor.header:
            events = decode_events(lines, cursor.header.version, cursor.lines) if lines else []
            cursor.lines += len(events)
            if cursor.lines > limits.LINE_ALLOWANCE + cursor.offset:
                raise _expands_too_far()
            yield events


def _whole_lines(piece: bytes, cursor: Cursor) -> memoryview:
    end = piece.rfind(b"\n") + 1
    if len(cursor.partial_line) + (piece.find(b"\n") if end else len(piece)) > limits.MAX_LINE:
        raise _line_too_long()
    if not end:
        cursor.partial_line += piece
        return memoryview(b"")
    before, cursor.partial_line = cursor.partial_line, piece[end:]
    return memoryview(before + piece[:end]) if before else memoryview(piece)[:end]


def _advance(cursor: Cursor, consumed: memoryview) -> None:
    cursor.offset += len(consumed)
    cursor.crc = zlib.crc32(consumed, cursor.crc)
    cursor.tail = (cursor.tail + consumed[-_TAIL:])[-_TAIL:]


def _frames(log: LogFile, cursor: Cursor) -> Iterator[bytes]:
    decompressor = zstandard.ZstdDecompressor()
    want = _BLOCK if cursor.header else _FIRST_BLOCK
    while data := _read(log, cursor.offset, want):
        start = 0
        while (end := whole_frames(data, start, only_one=cursor.header is None)) > start:
            run, start = memoryview(data)[start:end], end
            pieces = decode_frames(run, decompressor)
            _advance(cursor, run)
            cursor.decoded += sum(map(len, pieces))
            if cursor.decoded > limits.EXPANSION_ALLOWANCE + limits.MAX_EXPANSION * cursor.offset:
                raise _expands_too_far()
            pieces.reverse()
            while pieces:
                yield pieces.pop()
        if len(data) < want:
            return
        if not start and want > limits.MAX_FRAME:
            raise frame_too_large()
        want = _BLOCK if start else min(want * 4, limits.MAX_FRAME + 1)


def _plain(log: LogFile, cursor: Cursor) -> Iterator[bytes]:
    want = _BLOCK if cursor.header else _FIRST_BLOCK
    while data := _read(log, cursor.offset, want):
        # After a long line, stop at its end, so that a batch of short ones stays small.
        end = (data.rfind(b"\n") if want <= _BLOCK else data.find(b"\n")) + 1
        if end:
            _advance(cursor, memoryview(data)[:end])
            yield data[:end]
            want = _BLOCK
        elif len(data) < want:
            if not cursor.header and (b"\0" in data or b"\r" in data[:-1]):
                raise LogError(tr("Corrupt: this is not UTF-8 text with a line feed after each line."))
            return
        elif want > limits.MAX_LINE:
            raise _line_too_long()
        else:
            want = min(want * 4, limits.MAX_LINE + 1)


def _line_too_long() -> LogError:
    return LogError(tr("Too large: a line exceeds the limit of {limit} MB.", limit=limits.MAX_LINE // MB))


def _expands_too_far() -> LogError:
    return LogError(tr("Too large: the log expands far more than any real session does."))
