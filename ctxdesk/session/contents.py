"""The messages that are still in the context: their sizes by kind, and the largest by name."""

import struct
from array import array

import msgspec

from ctxdesk.session.snapshot import Item

# One row of `Contents.rows`. A flat array keeps a long history small.
_SEQ, _TOKENS, _CHARACTERS, _KIND = range(4)
_WIDTH = 4
_row = struct.Struct(f"{_WIDTH}I").pack
_MAX_NAMED = 2048


class Contents(msgspec.Struct):
    rows: array = msgspec.field(default_factory=lambda: array("I"))  # type: ignore[type-arg]
    kinds: dict[str, int] = {}
    tokens_by_kind: list[int] = []
    characters: int = 0
    # seq -> (tokens, kind, subject). Past _MAX_NAMED messages, only those of `name_from` tokens or more are named.
    named: dict[int, tuple[int, str, str]] = {}
    name_from: int = 0
    # seq -> tokens of each system message that is not empty.
    system: dict[int, int] = {}

    def append(self, seq: int, tokens: int, characters: int, kind: str, subject: str) -> None:
        index = self.kinds.get(kind)
        if index is None:
            index = self.kinds[kind] = len(self.kinds)
            self.tokens_by_kind.append(0)
        self.rows.frombytes(_row(seq, tokens, characters, index))
        self.tokens_by_kind[index] += tokens
        self.characters += characters
        if kind == "system":
            if tokens:
                self.system[seq] = tokens
        elif tokens >= self.name_from:
            self.named[seq] = (tokens, kind, subject)
            if len(self.named) > _MAX_NAMED:
                self._forget_small_names()

    def replace(self, first: int | None, last: int | None, seq: int, *message: *tuple[int, int, str, str]) -> int:
        """Put a message in place of those from `first` to `last`, and return the tokens that they took."""
        seqs = self.rows[_SEQ::_WIDTH]
        try:
            start, end = sorted((seqs.index(first), seqs.index(last)))
        except ValueError:
            start, end = len(seqs), len(seqs) - 1
        gone, later = self.rows[start * _WIDTH : (end + 1) * _WIDTH], self.rows[(end + 1) * _WIDTH :]
        for at in range(0, len(gone), _WIDTH):
            self.tokens_by_kind[gone[at + _KIND]] -= gone[at + _TOKENS]
            self.characters -= gone[at + _CHARACTERS]
            self.named.pop(gone[at + _SEQ], None)
            self.system.pop(gone[at + _SEQ], None)
        del self.rows[start * _WIDTH :]
        self.append(seq, *message)
        self.rows.extend(later)
        if self.name_from and len(self.named) < _MAX_NAMED // 4:
            self._rename()
        return int(sum(gone[_TOKENS::_WIDTH]))

    def name_of(self, seq: int | None) -> tuple[str, str] | None:
        """The kind and the subject of a message that is still in the context."""
        if found := self.named.get(-1 if seq is None else seq):
            return found[1:]
        seqs = self.rows[_SEQ::_WIDTH]
        return (list(self.kinds)[self.rows[seqs.index(seq) * _WIDTH + _KIND]], "") if seq in seqs else None

    def largest(self, count: int) -> tuple[Item, ...]:
        top = sorted(self.named.values(), reverse=True)[:count]
        return tuple(Item(kind, subject, tokens) for tokens, kind, subject in top if tokens)

    def _forget_small_names(self) -> None:
        kept = sorted(self.named.items(), key=lambda entry: entry[1][0], reverse=True)[: _MAX_NAMED // 2]
        self.named, self.name_from = dict(kept), kept[-1][1][0] + 1

    def _rename(self) -> None:
        """The large messages are gone, so small ones whose subjects were forgotten count again, by kind alone."""
        kinds, rows = list(self.kinds), self.rows
        for seq, tokens, index in zip(rows[_SEQ::_WIDTH], rows[_TOKENS::_WIDTH], rows[_KIND::_WIDTH], strict=True):
            if kinds[index] != "system":
                self.named.setdefault(seq, (tokens, kinds[index], ""))
        self.name_from = 0
        if len(self.named) > _MAX_NAMED:
            self._forget_small_names()
