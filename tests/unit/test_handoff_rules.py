"""Which of the user's words are rules."""

import pytest

from ctxdesk.handoff.rules import RuleBook, find_remarks, find_rules
from tests.benchmarks.handoff_wording import SETS, judged


def test_the_labelled_rules_are_kept_at_least_as_remarks_and_other_messages_are_not_rules():
    wrong = [(kind, text) for path in SETS for _, kind, _, texts in judged(path) for text in texts]
    assert [text for kind, text in wrong if kind == "others"] == []
    assert [text for kind, text in wrong if kind == "rules" and list(find_remarks(text, [])) != [text]] == []


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("Add a cart. Never use floats, e.g. for tax. Thanks!", ["Never use floats, e.g. for tax."]),
        ("加个购物车。不要用浮点数。必须写测试。谢谢。", ["不要用浮点数。必须写测试。"]),
        ("Don’t edit `a. b` or v1.2 files", ["Don’t edit `a. b` or v1.2 files"]),
        ("Hi. The gen folder is generated. Never edit it.", ["The gen folder is generated. Never edit it."]),
        ("Never push. Unless I ask. Now the cart.", ["Never push. Unless I ask."]),
        ("No. The port is 8443.", ["No. The port is 8443."]),
        ("Note: never run the seed script.", ["Note: never run the seed script."]),
        ("note: never run the seed script", ["note: never run the seed script"]),
        ("Never touch these:\n\n- a.py\n- b.py\n\nAdd a cart.", ["Never touch these:\n- a.py\n- b.py"]),
        ("Rules:\n1. tabs\n2. short names", ["Rules:\n1. tabs\n2. short names"]),
        ("要求：\n1、缩进两格\n2、小写", ["要求：\n1、缩进两格\n2、小写"]),
        ("Always run this:\n```\nmake all\n```\nAdd a cart.", ["Always run this:\n```\nmake all\n```"]),
        ("- add a cart\n- don't add a database", ["don't add a database"]),
        ("Never deploy on Friday,\nwhoever asks.", ["Never deploy on Friday,\nwhoever asks."]),
    ],
)
def test_a_rule_is_kept_word_for_word_with_what_it_needs(message, rules):
    assert list(find_rules(message)) == rules


@pytest.mark.parametrize(
    "rule",
    [
        "Never embed secrets.",
        "Don't work on the frontend.",
        "Don't have the tests hit the network",
        "Never return {}",
        "Always end it with close();",
        "When the API says 429, never retry twice.",
        "My boss said never to use jQuery.",
        "Didn't I tell you not to touch the tests?",
        "If a test fails, fix the code rather than the test.",
        "日志是给运维看的，不要写中文",
        "提示：不要修改 README",
        "必须先检查文件是否存在。",
    ],
)
def test_an_order_is_not_mistaken_for_a_report_a_question_or_code(rule):
    assert list(find_rules(rule)) == [rule]


@pytest.mark.parametrize(
    "pasted",
    [
        "```\nNever edit this file.\n```",
        "> You must accept the terms.",
        "// do not remove",
        "ValueError: size must be positive",
        "src/a.py:3: do not use eval",
        "2026-01-02 10:00:00 WARN never call this twice",
        "    # always true",
    ],
)
def test_pasted_text_is_no_rule_but_the_words_around_it_are(pasted):
    assert list(find_rules(f"Look:\n{pasted}\nDon't change the API.")) == ["Don't change the API."]


def test_a_rule_is_found_in_a_message_with_no_full_stop():
    [rule] = find_rules(f"{'and so on ' * 500}, never drop the users table, {'and so on ' * 500}")
    assert "never drop the users table" in rule


def test_a_repeated_rule_moves_to_the_end():
    book = RuleBook()
    book.add(["Use tabs.", "Use spaces.", "use tabs"])
    assert list(book) == ["Use spaces.", "use tabs"]


def test_a_full_book_keeps_the_first_and_last_rules_and_counts_the_rest():
    book = RuleBook(4)
    book.add("abcdefghij")
    assert ("".join(book), book.dropped) == ("abij", 6)


@pytest.mark.parametrize(
    "unit",
    ["a", "a ", " ", "`", '"', "'", ". ", "\n", "\n ", "```\n", "a,\n", "- a\n", "不是", "，", "if you ", "if a, "],
)
def test_a_huge_repetition_is_got_through(unit):
    """A pattern that is not linear would take hours here."""
    message = f"Never push.\n\n{unit * (300_000 // len(unit))}\n\n不要提交。"
    rules = list(find_rules(message))
    assert (rules[0], rules[-1]) == ("Never push.", "不要提交。")
