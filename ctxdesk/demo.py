"""Play the bundled story into a scratch home, where the real reader finds it."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ctxdesk.i18n import language
from ctxdesk.logs.synthetic import SyntheticLog
from ctxdesk.places import RESOURCES

_Text = dict[str, str]


class _Call(msgspec.Struct, array_like=True):
    tool: str
    arguments: dict[str, Any]
    tokens: int


class _Turn(msgspec.Struct):
    prompt: _Text
    reply: _Text
    calls: list[_Call] = []
    todos: list[tuple[_Text, str]] | None = None
    summary: _Text | None = None


class _Story(msgspec.Struct):
    title: _Text
    window: int
    # The turns that have already happened when the demo starts.
    opening: int
    turns: list[_Turn]


_SYSTEM_TOKENS, _TOOLS_TOKENS = 1800, 6200


def _filler(tokens: int) -> str:
    return "... " * tokens


class Demo:
    def __init__(self) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="ctxdesk-demo-"))
        self.home = self._root / "home"
        self._story = msgspec.json.decode((RESOURCES / "demo" / "story.json").read_bytes(), type=_Story)
        project = self._root / "tide-tables"
        project.mkdir()
        self._log = SyntheticLog(self.home, "demo", str(project))
        self._turns = self._play()
        for _ in range(self._story.opening):
            self.advance()

    def advance(self) -> bool:
        """Write the next turn. False when the story is over."""
        return next(self._turns, False)

    def close(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)

    def _play(self) -> Iterator[bool]:
        log, spoken = self._log, language()
        log.system(_filler(_SYSTEM_TOKENS))
        log.model("demo-model", self._story.window, 8192, [_filler(_TOOLS_TOKENS)])
        log.title(self._story.title[spoken])
        for turn in self._story.turns:
            log.prompt(turn.prompt[spoken])
            for call in turn.calls:
                self._reply("")
                log.tool(call.tool, call.arguments, _filler(call.tokens))
            if turn.todos is not None:
                log.todos({text[spoken]: status for text, status in turn.todos})
            self._reply(turn.reply[spoken])
            log.end_turn()
            if turn.summary:
                log.compact(turn.summary[spoken])
            yield True

    def _reply(self, text: str) -> None:
        sizes = [tokens for _, tokens in self._log.messages]
        cached = _SYSTEM_TOKENS + _TOOLS_TOKENS + sum(sizes[:-1])
        self._log.reply(text, cached + sizes[-1], cached)
