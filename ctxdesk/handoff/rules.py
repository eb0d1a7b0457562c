"""Find the user's rules and corrections in their messages, word for word."""

import itertools
import re
from collections.abc import Iterable, Iterator

from ctxdesk.handoff.budget import CUT
from ctxdesk.handoff.cues import is_remark, is_rule, own_words
from ctxdesk.handoff.prose import BULLET, Piece, pieces

MAX_CHARACTERS = 100_000
_MAX_SENTENCE = 1500
_MAX_ATTACHED = 1500
# A longer message is mostly pasted text, whose every sentence would pass for a remark.
_MAX_CHATTY_MESSAGE = 1000
_REMARK_LENGTH = range(6, 200)
_SENTENCE_END = re.compile(
    r"""`[^`\n]{1,300}` | "[^"\n]{1,300}" | “[^“”\n]{1,300}”
    | (?P<end> [。！？]++[”’」）]* | (?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<![ .])[.!?]++[)"'*]*+(?=\s) )""",
    re.VERBOSE,
)
_CLAUSES = re.compile(r".{1,400}(?:[,;，；]|$)|.{1,400}\s|.{1,400}", re.DOTALL)
_LIST_OF_RULES = re.compile(
    r"(?:\b(?:rules?|constraints?|requirements?|conventions?|guidelines?|restrictions?|don'ts|preferences"
    r"|non-negotiables)|规则|规矩|规范|约束|约定|要求|原则|限制|注意事项|红线)[^.。:：]{0,30}[:：]?\**$",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"^\W*(?:\S+ ){0,4}(?:it|them|that|those|there|this|these)"
    r"(?:[.!,;]|$| (?:again|alone|as|in|on|to|by|without|unless|for)\b)"
    r"|^(?:it|they|that|those) |^.{0,8}(?:它|那里|那个|这样|那样|这么|那么做|里面)|^.{2,5}[。！]$",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\s*(?:(?:except|unless|otherwise|only|even|not even|ever|because|the (?:only )?exception|that includes"
    r"|same (?:goes )?for|it's|it is|it breaks|they're|they are)\b|除非|除了|否则|因为|不然|包括|哪怕|即使|例外)",
    re.IGNORECASE,
)
_BARE_CORRECTION = re.compile(r"\W*(?:no|nope|wrong|stop|that's wrong|不对|错了|不行|不是)[.!。！]+\s*", re.IGNORECASE)
_BLANK_LINES = re.compile(r"\n\s*\n")


class RuleBook:
    """Rules in the order given. A repeated one moves to the end, since it overrides what came between."""

    def __init__(self, room: float = MAX_CHARACTERS) -> None:
        self._room = room
        self._rules: dict[str, str] = {}
        self._size = 0
        self.dropped = 0

    def add(self, rules: Iterable[str]) -> None:
        for rule in rules:
            key = " ".join(rule.casefold().split()).rstrip(".!。！")
            self._size += len(rule) - len(self._rules.pop(key, ""))
            self._rules[key] = rule
            while self._size > self._room:
                # The first rules tend to be the standing ones, and the last the current ones.
                middle = next(itertools.islice(self._rules, len(self._rules) // 2, None))
                self._size -= len(self._rules.pop(middle))
                self.dropped += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._rules.values())


def join_rules(rules: Iterable[str]) -> str:
    return "\n\n".join(rules)


def split_rules(text: str) -> list[str]:
    return [rule.strip() for rule in _BLANK_LINES.split(text) if rule.strip()]


def find_rules(message: str) -> Iterator[str]:
    """Each rule is a run of the message's own characters, less any blank lines within it."""
    stream = pieces(message)
    piece = next(stream, None)
    while piece is not None:
        text, following = piece.text, next(stream, None)
        if text and not piece.pasted:
            found = list(_in_line(text))
            if (heads_list := _heads_rules(text)) or (
                found and text.endswith((":", "：")) and text.endswith(found[-1])
            ):
                attached, following = _attached(following, stream, any_line=not heads_list or text[-1] in ":：")
                if attached:
                    lead = found.pop() if found and text.endswith(found[-1]) else _sentences(text)[-1].strip()
                    found.append("\n".join([lead, *attached]))
            yield from found
        piece = following


def find_remarks(message: str, rules: list[str]) -> Iterator[str]:
    """The sentences outside a message's `rules` that may yet be meant to last."""
    if len(message) <= _MAX_CHATTY_MESSAGE:
        for piece in pieces(message):
            for sentence in map(str.strip, [] if piece.pasted else _sentences(piece.text)):
                wanted = len(sentence) in _REMARK_LENGTH and is_remark(sentence)
                if wanted and not any(sentence in rule or rule in sentence for rule in rules):
                    yield sentence


def _heads_rules(line: str) -> bool:
    heading = line.startswith(("#", "**")) or line.endswith((":", "：")) or len(line) < 16
    return heading and bool(_LIST_OF_RULES.search(line[-80:]))


def _attached(piece: Piece | None, stream: Iterator[Piece], *, any_line: bool) -> tuple[list[str], Piece | None]:
    """The list, block or lines that a lead-in such as "Never touch these:" announces, and the piece after them."""
    while piece and not piece.text:
        piece = next(stream, None)
    lines: list[str] = []
    if piece and BULLET.match(piece.text):
        while piece and len(lines) < 100 and (not piece.text or piece.text[0] in " \t" or BULLET.match(piece.text)):
            if len(piece.text) > _MAX_ATTACHED:
                break
            lines += filter(str.strip, piece.text.split("\n"))
            piece = next(stream, None)
    elif any_line:
        room = _MAX_ATTACHED
        while piece and piece.text and len(lines) < 12 and (room := room - len(piece.text)) > 0:
            lines += filter(str.strip, piece.text.split("\n"))
            fenced, piece = piece.text.lstrip().startswith(("```", "~~~")), next(stream, None)
            if fenced:
                break
    return lines, piece


def _in_line(line: str) -> Iterator[str]:
    bullet = BULLET.match(line)
    sentences = _sentences(line[bullet.end() :] if bullet else line)
    kept = [False] * len(sentences)
    for index, sentence in enumerate(sentences):
        before = sentences[index - 1] if index else ""
        if len(sentence) > _MAX_SENTENCE:
            continue
        if is_rule(" ".join(sentence.split()).lstrip("# ")):
            kept[index] = True
            # "The legacy folder is generated. Never edit it." is no use without its first half.
            if index and len(before) < 300 and _POINTS_BACK.search(own_words(sentence).strip()):
                kept[index - 1] = True
        elif index and _BARE_CORRECTION.fullmatch(before):
            kept[index - 1] = kept[index] = True
        elif index and kept[index - 1] and _QUALIFIES.match(sentence):
            kept[index] = True
    for keep, run in itertools.groupby(zip(kept, sentences, strict=True), key=lambda pair: pair[0]):
        texts = [sentence for _, sentence in run]
        if keep:
            for start in range(0, len(texts), 10):
                yield "".join(texts[start : start + 10]).strip()
        else:
            for sentence in texts:
                if len(sentence) > _MAX_SENTENCE:
                    yield from _in_endless(sentence)


def _in_endless(sentence: str) -> Iterator[str]:
    """Text with no full stop is judged by the stretch, each with the next in case the rule runs on."""
    stretches = _CLAUSES.findall(sentence)
    for stretch, following in itertools.zip_longest(stretches, stretches[1:], fillvalue=""):
        if is_rule(" ".join(stretch.split())):
            yield f"{CUT} {(stretch + following).strip()} {CUT}"


def _sentences(line: str) -> list[str]:
    ends = [found.end() for found in _SENTENCE_END.finditer(line) if found["end"]]
    return [line[start:end] for start, end in itertools.pairwise([0, *ends, len(line)]) if start < end] or [""]
