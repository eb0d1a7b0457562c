"""How well rules and secrets are told from other text: `python -m tests.benchmarks.handoff_wording`.

Each file in `wording/` lists, per language, `rules` to keep, `others` to pass over, `secrets` to hide and `harmless`
text to leave as it is. A secret stands between « and », and its fields are filled in by `tests.fakes`.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from ctxdesk.handoff.redact import redact
from ctxdesk.handoff.rules import find_remarks, find_rules
from tests.fakes import fill, shows

SETS = sorted(Path(__file__).with_name("wording").glob("*.toml"))


def is_hidden(template: str) -> bool:
    text = fill(template)
    shown = redact(re.sub("[«»]", "", text))
    return not any(shows(shown, secret) for secret in re.findall("«(.*?)»", text))


CHECKS = {
    "rules": lambda text: list(find_rules(text)) == [text],
    "others": lambda text: not list(find_rules(text)),
    "secrets": is_hidden,
    "harmless": lambda text: redact(text) == text,
}


def judged(path: Path) -> Iterator[tuple[str, str, list[str], list[str]]]:
    """Language, kind, its texts, and those of them that are judged wrongly."""
    for language, kinds in tomllib.loads(path.read_text("utf-8")).items():
        for kind, texts in kinds.items():
            yield language, kind, texts, [text for text in texts if not CHECKS[kind](text)]


if __name__ == "__main__":
    for path in SETS:
        for language, kind, texts, wrong in judged(path):
            print(f"{path.stem} {language} {kind}: {len(texts) - len(wrong)}/{len(texts)} right")
            for text in wrong:
                remark = kind == "rules" and list(find_remarks(text, [])) == [text]
                print(f"    {text!r}{' (kept as a remark)' * remark}")
