"""`ctxdesk status`"""

import argparse
import re
import sys
import time
import unicodedata
from collections.abc import Iterable

import msgspec

from ctxdesk import phrases
from ctxdesk.advice.coherence import grade_word, judge_coherence
from ctxdesk.advice.forecast import forecast_words, turns_left
from ctxdesk.advice.levels import level_of, status_word
from ctxdesk.advice.recommendation import choice_words, recommend
from ctxdesk.cli.homes import chosen_entry, no_sessions, open_catalogue
from ctxdesk.i18n import tr
from ctxdesk.monitor.catalogue import Catalogue
from ctxdesk.monitor.together import all_snapshots
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import exact_size, short_size

# JSON in ASCII survives a pipe in any code page, and cannot drive a terminal.
_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")


def run(args: argparse.Namespace) -> int:
    catalogue = open_catalogue(args)
    sessions: Iterable[Snapshot]
    if args.all:
        for home in catalogue.homes:
            catalogue.tidy(home)
        sessions = all_snapshots(catalogue)
    else:
        entry = chosen_entry(catalogue, args.session)
        sessions = filter(None, [catalogue.read(entry) if entry else None])
    if args.json:
        _print_json(sessions, catalogue)
    else:
        _print_text(sessions, catalogue, brief=args.all)
    return 0


def _print_json(sessions: Iterable[Snapshot], catalogue: Catalogue) -> None:
    # One session at a time, so that thousands are never in memory.
    print('{"sessions":[', end="")
    for number, snapshot in enumerate(sessions):
        print("," * bool(number) + _encode(as_json(snapshot)), end="")
    problems = [{"path": _valid(problem.path), "message": problem.message} for problem in catalogue.problems()]
    print(f'],"problems":{_encode(problems)}}}')


def _print_text(sessions: Iterable[Snapshot], catalogue: Catalogue, *, brief: bool) -> None:
    found = estimated = False
    for snapshot in sessions:
        print(_as_row(snapshot) if brief else _as_text(snapshot))
        found, estimated = True, estimated or snapshot.estimated
    if estimated:
        print(phrases.estimate_note())
    problems = catalogue.problems()
    if not found and not problems:
        print(phrases.one_line(no_sessions(catalogue)), tr("`ctxdesk --demo` shows what to expect."))
    for problem in problems:
        print(phrases.problem_words(problem), file=sys.stderr)


def _valid(path: str) -> str:
    return path.encode("utf-8", "replace").decode()


def _encode(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    return text if text.isascii() and "\x7f" not in text else _NOT_ASCII.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    return "\\u" + found[0].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")


def as_json(snapshot: Snapshot) -> dict[str, object]:
    coherence = judge_coherence(snapshot)
    recommendation = recommend(snapshot, coherence)
    percent, breakdown = snapshot.percent, snapshot.breakdown
    return {
        "sessionId": snapshot.session_id,
        "title": snapshot.title,
        "cwd": snapshot.cwd,
        "model": snapshot.model,
        "subagent": snapshot.subagent,
        "archived": snapshot.archived,
        "state": snapshot.state(time.time()),
        "usedTokens": snapshot.used,
        "promptTokens": snapshot.prompt,
        "estimated": snapshot.estimated,
        "contextWindow": snapshot.window,
        "modelWindow": snapshot.model_window,
        "windowOverride": snapshot.override,
        "overrideActive": snapshot.override_active,
        "pendingWindow": snapshot.pending_window,
        "pendingDefault": snapshot.pending and snapshot.pending_window is None,
        "ratio": snapshot.ratio,
        "percent": percent,
        "overflow": snapshot.overflow,
        "level": level_of(percent),
        "compactsAt": snapshot.line,
        "compactsAtAssumed": snapshot.line_assumed,
        "cacheHitRate": snapshot.cache_hit,
        "turns": snapshot.turns,
        "toolCalls": snapshot.tool_calls,
        "compactions": snapshot.compactions,
        "changedFiles": snapshot.changed_files,
        "openTodos": snapshot.open_todos,
        "coherence": coherence.grade,
        "recommendation": recommendation.choice,
        "reasons": [recommendation.reason],
        "breakdown": {
            "systemTokens": breakdown.system,
            "toolsTokens": breakdown.tools,
            "messageTokens": breakdown.messages,
        },
        "largest": [{"label": phrases.item_label(item), "tokens": item.tokens} for item in snapshot.largest],
        "turnsLeft": turns_left(snapshot),
    }


def _about(snapshot: Snapshot) -> str:
    return "≈" if snapshot.estimated else ""


def _as_row(snapshot: Snapshot) -> str:
    sizes = f"{_about(snapshot) + short_size(snapshot.used):>6} / {short_size(snapshot.window):<5}"
    title = ("↳ " if snapshot.subagent else "") + phrases.title_of(snapshot, 60)
    return f"{phrases.percent_words(snapshot):>5}  {sizes}  {phrases.one_line(snapshot.session_id)}  {title}"


def _as_text(snapshot: Snapshot) -> str:
    coherence = judge_coherence(snapshot)
    recommendation = recommend(snapshot, coherence)
    rows = {
        tr("Session"): snapshot.session_id,
        tr("Folder"): snapshot.cwd,
        tr("Model"): snapshot.model,
        tr("Context"): f"{phrases.usage_words(snapshot)} · {status_word(level_of(snapshot.percent))}",
        tr("Tokens"): f"{_about(snapshot)}{exact_size(snapshot.used)} / {exact_size(snapshot.window)}",
        tr("Window"): phrases.window_state_words(snapshot),
        tr("Compaction"): " · ".join(filter(None, (phrases.line_words(snapshot), forecast_words(snapshot)))),
        tr("Cache hit"): None if snapshot.cache_hit is None else phrases.share_words(snapshot.cache_hit),
        tr("Turns · tool calls"): f"{snapshot.turns:,} · {snapshot.tool_calls:,}",
        tr("Task coherence"): " · ".join((grade_word(coherence), *coherence.evidence)),
        tr("Advice"): f"{choice_words(recommendation)} · {recommendation.reason}",
    }
    width = max(map(_columns, rows))
    lines = [
        f"  {name}{' ' * (width - _columns(name))}  {phrases.one_line(text)}" for name, text in rows.items() if text
    ]
    return "\n".join([phrases.title_of(snapshot), *lines])


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
