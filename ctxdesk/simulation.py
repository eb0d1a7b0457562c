"""A made-up session at any level. It exists in memory only."""

import re
import time
import unicodedata

import msgspec

from ctxdesk.advice.alerts import Alert, Given, Thresholds, due_alert
from ctxdesk.advice.line import Policy
from ctxdesk.errors import CtxdeskError
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Breakdown, RecentTurn, Snapshot, Totals

KEY = "simulation"
_WINDOW, _TURNS = 1_000_000, 24
_MAX_RATIO = 2


def parse_ratio(typed: str) -> float:
    """`0.82`, `0,82` or `82%`."""
    match = re.fullmatch(r"([0-9]*[.,]?[0-9]+) *(%?)", unicodedata.normalize("NFKC", typed).strip())
    ratio = float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None
    if ratio is None or ratio > _MAX_RATIO:
        raise CtxdeskError(tr("“{text}” is not a ratio from 0 to 2. Try 0.82 or 82%.", text=typed))
    return ratio


def simulated(ratio: float) -> Snapshot:
    used = round(ratio * _WINDOW)
    return Snapshot(
        session_id=KEY,
        key=KEY,
        title=tr("Simulated session"),
        model="simulated-model",
        used=used,
        prompt=used,
        cache_hit=0.94,
        totals=Totals(used * _TURNS // 2, used // 8, used * 11),
        breakdown=Breakdown(messages=used, parts=(("tool:read", used - used // 4), ("assistant", used // 4))),
        window=_WINDOW,
        model_window=_WINDOW,
        policy=Policy(),
        line=_WINDOW * 4 // 5,
        turns=_TURNS,
        tool_calls=87,
        recent_turns=(RecentTurn(4, ()), RecentTurn(3, ("app.py",))),
        growth=(used // _TURNS,) * 5,
        written_at=time.time(),
    )


def simulated_alert(snapshot: Snapshot, thresholds: Thresholds) -> Alert | None:
    due = due_alert(snapshot, Given(), thresholds, auto_open=False)
    return msgspec.structs.replace(due[0], simulated=True) if due else None
