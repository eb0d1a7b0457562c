"""The immutable picture of a session that the tray, the card and `status` all show."""

from typing import Literal

import msgspec

from ctxdesk.advice.line import Policy

State = Literal["working", "idle", "failed"]
# A killed host leaves its turn open for ever, and a long reply or tool run logs nothing meanwhile.
QUIET_SECONDS = 3600


class Item(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """Something in the context. `kind` is `user`, `assistant`, `injected`, `system` or `tool:<name>`."""

    kind: str
    subject: str
    tokens: int


class Breakdown(msgspec.Struct, frozen=True):
    """DSH's own estimates, which need not add up to the ring's figure. `parts` splits the messages by kind."""

    system: int = 0
    tools: int = 0
    messages: int = 0
    parts: tuple[tuple[str, int], ...] = ()


class Totals(msgspec.Struct, frozen=True, gc=False):
    """What the session's own requests used. `input` includes the cached tokens."""

    input: int = 0
    output: int = 0
    cache_read: int = 0


class Compaction(msgspec.Struct, frozen=True):
    summary: str
    before: int | None
    after: int | None
    turn: int


class RecentTurn(msgspec.Struct, frozen=True, array_like=True):
    tool_calls: int
    files: tuple[str, ...]


class Snapshot(msgspec.Struct, frozen=True, kw_only=True):
    """Times are epoch seconds, sizes are tokens, and None is unknown. Counts leave out what a fork inherited."""

    session_id: str
    # The session's folder: unlike its id, it is unique across homes.
    key: str = ""
    home: str = ""
    log_path: str = ""
    log_format: int = 4
    title: str | None = None
    cwd: str | None = None
    provider: str | None = None
    model: str | None = None
    subagent: bool = False
    parent_id: str | None = None
    archived: bool = False

    used: int | None = None
    prompt: int | None = None
    estimated: bool = False
    cache_hit: float | None = None
    totals: Totals = Totals()
    breakdown: Breakdown = Breakdown()
    largest: tuple[Item, ...] = ()

    window: int | None = None
    model_window: int | None = None
    max_tokens: int | None = None
    override: int | None = None
    override_active: bool = False
    # The lowest use since the user last changed the window: the levels below it were crossed by that change.
    low_since_override: int | None = None
    # A request that DSH has not taken yet. With `pending_window` None, it clears the override.
    pending: bool = False
    pending_window: int | None = None
    window_failure: str | None = None
    policy: Policy | None = None
    line: int | None = None
    line_assumed: bool = True

    turns: int = 0
    tool_calls: int = 0
    compactions: int = 0
    last_compaction: Compaction | None = None
    changed_files: tuple[str, ...] = ()
    open_todos: tuple[str, ...] = ()
    turns_since_todos: int = 0
    recent_turns: tuple[RecentTurn, ...] = ()
    # Tokens added by each of the latest finished turns since the last compaction.
    growth: tuple[int, ...] = ()
    mid_turn: bool = False
    last_turn_end: str = ""
    typed_at: float = 0
    written_at: float = 0

    @property
    def ratio(self) -> float | None:
        return None if self.used is None or not self.window else min(1.0, self.used / self.window)

    @property
    def percent(self) -> int | None:
        return ring_percent(self.used, self.window)

    @property
    def overflow(self) -> bool:
        return self.used is not None and self.window is not None and self.used > self.window

    def quiet(self, now: float) -> bool:
        return now - self.written_at >= QUIET_SECONDS

    def state(self, now: float) -> State:
        if self.mid_turn:
            return "idle" if self.quiet(now) else "working"
        return "failed" if self.last_turn_end == "error" else "idle"


def ring_percent(used: int | None, window: int | None) -> int | None:
    """A whole percent as DSH's ring rounds it: in floating point, halves up, 100 at most."""
    return None if used is None or not window else min(100, int(used / window * 100 + 0.5))
