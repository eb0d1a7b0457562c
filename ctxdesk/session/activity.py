"""What a session has been doing: its turns, tool calls and changed files."""

import msgspec

from ctxdesk.session.snapshot import RecentTurn

RECENT_TURNS = 5


class Activity(msgspec.Struct):
    """Counts a session's own events. A fork starts a new one where its inherited events end."""

    turns: int = 0
    tool_calls: int = 0
    compactions: int = 0
    # An ordered set, oldest change first.
    files: dict[str, None] = {}
    earlier_turns: list[RecentTurn] = []
    turn_calls: int = 0
    turn_files: dict[str, None] = {}
    mid_turn: bool = False
    last_turn_end: str = ""

    def start_turn(self) -> None:
        self.earlier_turns = self.recent_turns()[1 - RECENT_TURNS :]
        self.turns += 1
        self.turn_calls, self.turn_files, self.mid_turn = 0, {}, True

    def call(self) -> None:
        self.tool_calls += 1
        self.turn_calls += 1

    def change(self, path: str) -> None:
        self.files.pop(path, None)
        self.files[path] = self.turn_files[path] = None

    def recent_turns(self) -> list[RecentTurn]:
        return [*self.earlier_turns, RecentTurn(self.turn_calls, tuple(self.turn_files))] if self.turns else []
