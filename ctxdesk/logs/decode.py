"""Decode lines into typed events."""

import functools
import operator
import re
from typing import Any

import msgspec

from ctxdesk.i18n import tr
from ctxdesk.logs.events import KNOWN, Event, Header, StreamItem, Usage
from ctxdesk.logs.irregular import regularise, usual_type
from ctxdesk.logs.limits import NEWEST_FORMAT, SAFE_NESTING, LogError

_MAX_LEARNT_TYPES = 200
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
# JavaScript writes half of an emoji, as left by cutting a tool's output, as an escape that no strict decoder accepts.
_ESCAPE = re.compile(rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")


class _Envelope(msgspec.Struct):
    type: str


class _Version(msgspec.Struct):
    version: int = 0


class _Events:
    """One typed pass over many lines. A tagged union rejects unknown tags, so the ones met are added to it."""

    def __init__(self) -> None:
        self._types = dict(KNOWN)
        self._decoder: msgspec.json.Decoder[Event] | None = None

    def decoder(self) -> msgspec.json.Decoder[Event]:
        decoder = self._decoder
        if decoder is None:
            union: Any = functools.reduce(operator.or_, list(self._types.values()))
            decoder = self._decoder = msgspec.json.Decoder(union)
        return decoder

    def learn(self, event_type: str) -> None:
        if event_type not in self._types and len(self._types) < _MAX_LEARNT_TYPES:
            self._types[event_type] = msgspec.defstruct("Unused", [], bases=(Event,), tag=event_type)  # type: ignore[assignment]
            self._decoder = None


_events = _Events()
_envelope = msgspec.json.Decoder(_Envelope)
_stream = msgspec.json.Decoder(list[StreamItem] | None)


def check_format(log_format: int) -> None:
    if log_format > NEWEST_FORMAT:
        raise LogError(
            tr(
                "Too new: this log has format v{found}, and ctxdesk reads up to v{newest}. Update ctxdesk.",
                found=log_format,
                newest=NEWEST_FORMAT,
            )
        )


def decode_header(line: bytes) -> Header:
    try:
        text = _mend_surrogates(line).decode("utf-8-sig")
        check_format(msgspec.json.decode(text, type=_Version).version)
        return msgspec.json.decode(text, type=Header)
    except _UNREADABLE as error:
        raise LogError(tr("Corrupt: the first line is not a session header ({cause}).", cause=error)) from None


def decode_events(lines: bytes | memoryview, log_format: int, lines_before: int) -> list[Event]:
    """One event for each line that is not blank."""
    decoder = _events.decoder()
    try:
        return decoder.decode_lines(lines)
    except _UNREADABLE:
        pass
    events = []
    for number, line in enumerate(bytes(lines).split(b"\n"), lines_before + 1):
        if line and not line.isspace():
            try:
                events.append(decoder.decode(line))
            except _UNREADABLE:
                events.append(_decode_irregular(line, log_format, number))
    return events


def _decode_irregular(line: bytes, log_format: int, number: int) -> Event:
    try:
        line = _mend_surrogates(line)
        event_type = usual_type(_envelope.decode(line).type)
        if event_type not in KNOWN:
            _events.learn(event_type)
            return Event()
        regular = msgspec.json.encode(regularise(msgspec.json.decode(line), log_format))
        return msgspec.json.decode(regular, type=KNOWN[event_type])
    except RecursionError:
        message = tr(
            "Too deep: line {line} is nested past the limit of {limit} levels.", line=number, limit=SAFE_NESTING
        )
    except (msgspec.DecodeError, UnicodeError) as error:
        message = tr("Corrupt: line {line} is not a valid event ({cause}).", line=number, cause=error)
    raise LogError(message)


def _mend_surrogates(line: bytes) -> bytes:
    """Put U+FFFD, which is as long to DSH, in place of each lone surrogate."""
    if b"\\ud" not in line and b"\\uD" not in line:
        return line
    return _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], line)


def usage_in_stream(stream: msgspec.Raw) -> Usage | None:
    """The last usage that a provider sent while streaming a reply."""
    try:
        items = _stream.decode(stream) or []
    except _UNREADABLE:
        return None
    return next((item.chunk.usage for item in reversed(items) if item.chunk and item.chunk.usage), None)
