"""Decompress a long log in a helper process, while this one decodes and folds it.

A thread would not do: zstandard takes the GIL back after every frame, and DSH's frames are tiny.
"""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from ctxdesk import processes
from ctxdesk.logs.find import LogFile
from ctxdesk.logs.limits import LogError
from ctxdesk.logs.stretches import Stretch, stretches

if TYPE_CHECKING:
    from multiprocessing.connection import _ConnectionBase

    Connection = _ConnectionBase[bytes, bytes]

_PIPE_BYTES = 1 << 20
_START_SECONDS = 5


def stretches_ahead(log: LogFile, offset: int, crc: int) -> Iterator[Stretch]:
    """The first of `stretches`: all, some or none. It stops short of any fault, for the caller to meet and name."""
    if not log.compressed or log.size - offset < processes.WORTH_A_HELPER or processes.cores() < 2:
        return
    from multiprocessing.connection import Pipe

    ours, theirs = Pipe(duplex=False)
    _widen(ours)
    with ours, theirs, processes.helper(_send, log, offset, crc, ours, theirs), contextlib.suppress(EOFError, OSError):
        theirs.close()
        # On Windows, a helper that dies while it starts leaves the pipe open.
        started = ours.poll(_START_SECONDS)
        while started:
            count, stretch = msgspec.msgpack.decode(ours.recv_bytes(), type=tuple[int, Stretch])
            stretch.pieces = [ours.recv_bytes() for _ in range(count)]
            yield stretch


def _widen(pipe: "Connection") -> None:
    """Room for several stretches lets neither side wait for the other."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _send(log: LogFile, offset: int, crc: int, reading_end: "Connection", pipe: "Connection") -> None:
    # With this end open here too, the helper of a killed command would wait for ever.
    reading_end.close()
    with contextlib.suppress(LogError, OSError):
        for stretch in stretches(log, offset, crc):
            pieces, stretch.pieces = stretch.pieces, []
            pipe.send_bytes(msgspec.msgpack.encode((len(pieces), stretch)))
            for piece in pieces:
                pipe.send_bytes(piece)
