"""Read a handoff document as a Markdown renderer does."""

import itertools

from markdown_it import MarkdownIt

from ctxdesk.handoff.compose import compose
from tests.logs import read

SECTIONS = {
    "en": ["What we are doing", "What changed recently", "Current state", "Key decisions and constraints", "Next step"],
    "zh": ["我们在做什么", "最近的改动", "当前状态", "关键决定与约束", "下一步"],
}
DOING, CHANGED, STATE, DECISIONS, NEXT = range(5)


def parse(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


def sections(markdown, language="en"):
    """The source of the five sections, after checking that they are the only ones."""
    tokens, lines = parse(markdown), markdown.split("\n")
    starts = [token.map[0] for token in tokens if token.type in ("heading_open", "hr")]
    assert lines[0].startswith("# ")
    assert [lines[at] for at in starts[1:]] == [*(f"## {name}" for name in SECTIONS[language]), "---"]
    return ["\n".join(lines[start + 1 : end]).strip() for start, end in itertools.pairwise(starts[1:])]


def say(log, text, reply="Done."):
    log.prompt(text)
    log.reply(reply, 1000)
    log.end_turn()


def document(home, session_id="s", goal=None):
    return compose(read(home, session_id), goal).markdown
