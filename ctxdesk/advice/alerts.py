"""Which alert a session is due, given those that it has had."""

from typing import Literal

import msgspec

from ctxdesk.advice.recommendation import near_line
from ctxdesk.session.snapshot import Snapshot, ring_percent

Kind = Literal["first", "second", "third", "line", "tokens"]
_RANKS: tuple[Kind, ...] = ("first", "second", "third")


class Thresholds(msgspec.Struct, frozen=True):
    percents: tuple[int, int, int] = (70, 80, 85)
    tokens: int | None = None


class Given(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """The alerts that one session has used up. Levels go by rank, so that moving one does not repeat it."""

    kinds: frozenset[str] = frozenset()
    # How many compactions the session had at its last notice about the compaction line.
    line_cycle: int | None = None
    card_opened: bool = False


class Alert(msgspec.Struct, frozen=True):
    kind: Kind
    snapshot: Snapshot
    opens_card: bool = False
    simulated: bool = False


def due_alert(
    snapshot: Snapshot, given: Given, thresholds: Thresholds, *, auto_open: bool = True
) -> tuple[Alert, Given] | None:
    """The most urgent alert that is due, and what the session has used up once it is given."""
    if snapshot.subagent or snapshot.archived or snapshot.used is None:
        return None
    reached = _reached(snapshot.used, snapshot, thresholds)
    if snapshot.low_since_override is not None:
        # What the session has been above ever since its window changed was crossed by that change.
        muted = set(_reached(snapshot.low_since_override, snapshot, thresholds)) - {"tokens"}
        reached = [kind for kind in reached if kind not in muted]
    due = [
        kind
        for kind in reached
        if (given.line_cycle != snapshot.compactions if kind == "line" else kind not in given.kinds)
    ]
    if not due:
        return None
    kind = due[-1]
    opens_card = auto_open and kind in _RANKS[1:] and not given.card_opened
    return Alert(kind, snapshot, opens_card), Given(
        given.kinds | {kind for kind in due if kind != "line"},
        snapshot.compactions if "line" in due else given.line_cycle,
        given.card_opened or opens_card,
    )


def _reached(used: int, snapshot: Snapshot, thresholds: Thresholds) -> list[Kind]:
    """Least urgent first."""
    reached: list[Kind] = []
    if thresholds.tokens and used >= thresholds.tokens:
        reached.append("tokens")
    window, line = snapshot.window, snapshot.line
    early = window and line and line * 100 < window * thresholds.percents[0]
    if early and near_line(used, line) and not _compacting(snapshot):
        reached.append("line")
    percent = ring_percent(used, window) or 0
    return reached + [kind for kind, start in zip(_RANKS, thresholds.percents, strict=True) if percent >= start]


def _compacting(snapshot: Snapshot) -> bool:
    """Between a summary and the message that it becomes, the new cycle still has the old figure."""
    compaction = snapshot.last_compaction
    return compaction is not None and compaction.after is None and compaction.before == snapshot.used
