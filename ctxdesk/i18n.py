"""English and Simplified Chinese. The English text is the key; `resources/i18n/zh/*.json` holds the Chinese."""

import functools
import os
import sys
from typing import Literal

import msgspec

from ctxdesk.places import RESOURCES

Language = Literal["en", "zh"]
_chosen: Language | None = None


def set_language(choice: Language | None) -> None:
    """Choose the language of every later `tr`. None follows the system."""
    global _chosen
    _chosen = choice


def language() -> Language:
    return _chosen or system_language()


@functools.cache
def system_language() -> Language:
    names = (os.environ.get(key) for key in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), "")
    if not name and sys.platform == "win32":
        import ctypes
        import locale

        name = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return "zh" if name.lower().startswith("zh") else "en"


def tr(text: str, /, **values: object) -> str:
    """Translate a literal and fill in its `{fields}`."""
    return tr_in(language(), text, **values)


def tr_in(wanted: Language, text: str, /, **values: object) -> str:
    return (chinese().get(text, text) if wanted == "zh" else text).format(**values)


def trn(one: str, many: str, count: int, /, **values: object) -> str:
    """Like `tr` for a counted thing, given as `{n}`. Chinese has no plural, so only `many` is translated."""
    return tr(one if count == 1 and language() == "en" else many, n=f"{count:,}", **values)


@functools.cache
def chinese() -> dict[str, str]:
    catalogue: dict[str, str] = {}
    for path in sorted((RESOURCES / "i18n" / "zh").glob("*.json")):
        catalogue |= msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    return catalogue
