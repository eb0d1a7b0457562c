"""The words for a Snapshot that the tray, the card, notifications and the terminal share."""

import ntpath
import re

from ctxdesk.advice.alerts import Alert
from ctxdesk.advice.forecast import forecast_words
from ctxdesk.i18n import tr
from ctxdesk.logs.find import Problem
from ctxdesk.session.snapshot import Item, Snapshot
from ctxdesk.sizes import short_size

UNKNOWN = "—"
# Controls that would drive a terminal, and those that reorder the text around them.
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str, limit: int = 1000) -> str:
    """Text from a log, fit to stand on one line of anything."""
    text = _CONTROLS.sub(" ", text).strip()
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def title_of(snapshot: Snapshot, limit: int = 1000) -> str:
    return one_line(snapshot.title or "", limit) or tr("Untitled session")


def project_of(snapshot: Snapshot) -> str:
    """The last part of the working directory, whichever system it is on."""
    return one_line(ntpath.basename((snapshot.cwd or "").rstrip("/\\")) or snapshot.cwd or "")


def _about(snapshot: Snapshot) -> str:
    return "≈" if snapshot.estimated else ""


def percent_words(snapshot: Snapshot) -> str:
    if snapshot.percent is None:
        return UNKNOWN
    return ">100%" if snapshot.overflow else f"{_about(snapshot)}{snapshot.percent}%"


def usage_words(snapshot: Snapshot) -> str:
    """`612K / 1.0M · 61%`"""
    used = UNKNOWN if snapshot.used is None else _about(snapshot) + short_size(snapshot.used)
    return f"{used} / {short_size(snapshot.window)} · {percent_words(snapshot)}"


def share_words(share: float) -> str:
    """A partial share never reads as all of it."""
    return f"{min(round(share * 100), 100 if share >= 1 else 99)}%"


def line_words(snapshot: Snapshot) -> str:
    if snapshot.line is None:
        if snapshot.policy and not snapshot.policy.auto:
            return tr("Automatic compaction is off")
        return tr("Compaction line unknown")
    size = short_size(snapshot.line)
    return (
        tr("Compacts at {size} (assumed)", size=size) if snapshot.line_assumed else tr("Compacts at {size}", size=size)
    )


def estimate_note() -> str:
    return tr("≈ The provider reported no usage for the last reply, so this is an estimate.")


def window_state_words(snapshot: Snapshot) -> str:
    """The true state of the override; empty when there is none and none is wanted."""
    if snapshot.pending:
        if snapshot.pending_window is None:
            return tr("Waiting for DSH to restore the model default.")
        return tr("Waiting for DSH to apply {size}.", size=short_size(snapshot.pending_window))
    if snapshot.window_failure:
        return tr("Window not applied: {cause}", cause=one_line(snapshot.window_failure))
    if snapshot.override is None:
        return ""
    if snapshot.override_active:
        return tr("{size} is applied.", size=short_size(snapshot.override))
    return tr("{size} is set but inactive: the hook is not running in DSH.", size=short_size(snapshot.override))


def problem_words(problem: Problem) -> str:
    return one_line(": ".join(filter(None, (problem.path, problem.message))), 5000)


def age_words(seconds: float) -> str:
    if seconds < 60:
        return tr("just now")
    if seconds < 3600:
        return tr("{n} min ago", n=int(seconds // 60))
    return (
        tr("{n} h ago", n=int(seconds // 3600)) if seconds < 172_800 else tr("{n} days ago", n=int(seconds // 86_400))
    )


def kind_words(kind: str) -> str:
    if kind.startswith("tool:"):
        return one_line(kind.removeprefix("tool:"), 40) or tr("Tool results")
    return {"user": tr("You"), "assistant": tr("Assistant"), "system": tr("System prompt")}.get(kind, tr("Injected"))


def item_label(item: Item) -> str:
    subject = one_line(item.subject)
    return f"{kind_words(item.kind)}: {subject}" if subject else kind_words(item.kind)


def alert_words(alert: Alert) -> tuple[str, str]:
    """A notification's title and body."""
    snapshot = alert.snapshot
    advice = {
        "first": tr("Compact, or continue if you are nearly done."),
        "second": tr("A new session with a summary is advised."),
        "third": tr("Hand off now."),
        "line": tr("DSH is about to compact this session."),
        "tokens": tr("This session has passed your token alert."),
    }[alert.kind]
    title = f"{percent_words(snapshot)} · {title_of(snapshot, 60)}"
    if alert.simulated:
        title = tr("Demo: {title}", title=title) if snapshot.home else tr("Simulation: {title}", title=title)
    return title, "\n".join(filter(None, (advice, usage_words(snapshot), forecast_words(snapshot))))
