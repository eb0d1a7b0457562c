"""The message that starts the next session, and a handoff of that session in turn."""

import pytest
from msgspec.structs import replace

from ctxdesk.handoff.budget import tokens
from ctxdesk.handoff.compose import compose
from ctxdesk.handoff.message import carried_by
from ctxdesk.handoff.resume import clipboard_text, draft_text
from ctxdesk.handoff.save import save
from tests.fakes import fill
from tests.handoffs import say, sections
from tests.logs import read, session

WORDS = {
    "en": ("Build the cart for the shop", "Never use floats in part {}.", "Don't rename the columns."),
    "zh": ("给商店做一个购物车", "第 {} 部分不要用浮点数。", "别改列名。"),
}


def begin(tmp_path, language="en", count=2):
    request, rule, _ = WORDS[language]
    log, rules = session(tmp_path / "home", "s0", cwd=tmp_path), [rule.format(number) for number in range(count)]
    for text in (request, *rules):
        say(log, text)
    log.todos({"Coupons": "pending"})
    log.compact("Totals are in cents.")
    return rules


def hand_off(tmp_path, session_id, goal=None):
    snapshot = read(tmp_path / "home", session_id)
    handoff = compose(snapshot, goal)
    return handoff, snapshot, save(handoff, snapshot)


def go_on(tmp_path, session_id, *typed, title="A session"):
    log = session(tmp_path / "home", session_id, cwd=tmp_path, title=title)
    for text in typed:
        say(log, text)
    return hand_off(tmp_path, session_id)


@pytest.mark.parametrize("count", [2, 80])
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("route", ["draft", "clipboard", "pasted", "named"])
@pytest.mark.parametrize("file_kept", [True, False])
def test_the_goal_and_rules_last_through_three_handoffs(tmp_path, route, file_kept, language, count):
    rules, (request, _, later_rule) = begin(tmp_path, language, count), WORDS[language]
    handoff, snapshot, path = hand_off(tmp_path, "s0")
    for session_id, typed in (("s1", [later_rule]), ("s2", [])):
        message = {
            "draft": draft_text(handoff, snapshot, path),
            "clipboard": clipboard_text(handoff, path),
            "pasted": handoff.markdown,
            "named": f"docs/handoff/{path.name}",
        }[route]
        if not file_kept:
            path.unlink()
        handoff, snapshot, path = go_on(tmp_path, session_id, message, *typed, title=handoff.title)
    carried = carried_by(handoff.markdown)
    assert (carried.request, carried.rules) == (request, [*rules, later_rule])
    assert handoff.title == {"en": "A session (handoff 3)", "zh": "A session（交接 3）"}[language]
    assert handoff.markdown.count(request) == 1
    sections(handoff.markdown, language)


def test_the_earlier_todos_summary_and_next_goal_are_carried_on(tmp_path):
    begin(tmp_path)
    handoff, snapshot, path = hand_off(tmp_path, "s0", "Add gift cards")
    carried = carried_by(go_on(tmp_path, "s1", draft_text(handoff, snapshot, path))[0].markdown)
    assert (carried.goals, carried.todos) == (["Add gift cards"], "[ ] Coupons")
    assert carried.summary == "Totals are in cents."


def test_a_remark_in_the_last_request_is_carried_on(tmp_path):
    draft = draft_text(*go_on(tmp_path, "s0", "The shop is small.", "Dates are ISO 8601 everywhere."))
    assert carried_by(go_on(tmp_path, "s1", draft)[0].markdown).remarks == ["Dates are ISO 8601 everywhere."]


def test_what_the_user_adds_to_the_draft_is_theirs(tmp_path):
    rules = begin(tmp_path)
    draft = draft_text(*hand_off(tmp_path, "s0"))
    carried = carried_by(go_on(tmp_path, "s1", f"{draft}\nAlso, never push.")[0].markdown)
    assert carried.rules == [*rules, "Also, never push."]


def test_a_handoff_file_named_late_in_a_session_is_not_inherited(tmp_path):
    begin(tmp_path)
    path = hand_off(tmp_path, "s0")[2]
    handoff, *_ = go_on(tmp_path, "s1", "Fix one", "Fix two", "Fix three", f"Delete {path.name}")
    assert carried_by(handoff.markdown).rules == []


def test_the_clipboard_holds_the_path_and_a_short_summary(tmp_path):
    begin(tmp_path, count=300)
    handoff, _, path = hand_off(tmp_path, "s0")
    text = clipboard_text(handoff, path)
    assert all(part in text for part in (str(path), "Build the cart", "Coupons", "All 300 are in the document."))
    assert tokens(text) < 500


def test_an_edit_in_the_preview_reaches_the_draft_without_its_secrets(tmp_path):
    begin(tmp_path)
    handoff, snapshot, path = hand_off(tmp_path, "s0")
    edited = replace(handoff, markdown=handoff.markdown.replace("floats in part 0", fill("sk-{hex32}")))
    assert carried_by(draft_text(edited, snapshot, path)).rules[0] == "Never use [REDACTED]."


@pytest.mark.parametrize("title", ["long title " * 30, "很长的标题" * 30])
def test_the_new_title_fits_dshs_limit_with_its_count(tmp_path, title):
    found = go_on(tmp_path, "s", "Build the cart", title=f"{title} (handoff 9)")[0].title
    assert found.endswith("… (handoff 10)")
    assert len(found.encode()) <= 80
