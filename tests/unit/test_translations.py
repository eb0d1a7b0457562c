import ast
import json
import string
from pathlib import Path

import pytest

from ctxdesk import i18n
from ctxdesk.places import RESOURCES

SOURCE = Path(i18n.__file__).parent
# Which argument of each function is the catalogue's key.
KEY_AT = {"tr": 0, "trn": 1, "tr_in": 1}


def literals():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            at = KEY_AT.get(getattr(node.func, "id", None)) if isinstance(node, ast.Call) else None
            if at is not None and isinstance(node.args[at], ast.Constant):
                yield node.args[at].value


def fields(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


def test_every_text_has_a_chinese_translation():
    assert sorted(set(literals()) - i18n.chinese().keys()) == []


def test_a_translation_has_the_fields_of_its_original():
    assert [text for text, chinese in i18n.chinese().items() if fields(text) != fields(chinese)] == []


def test_no_text_has_two_translations():
    catalogues = [json.loads(path.read_text("utf-8")) for path in (RESOURCES / "i18n" / "zh").glob("*.json")]
    assert [text for each in catalogues for text, chinese in each.items() if i18n.chinese()[text] != chinese] == []


@pytest.mark.parametrize(("name", "expected"), [("zh_CN.UTF-8", "zh"), ("ZH", "zh"), ("de_DE", "en"), ("C", "en")])
def test_the_language_follows_the_system(monkeypatch, name, expected):
    monkeypatch.setenv("LANGUAGE", name)
    assert i18n.language() == expected


def test_braces_in_a_value_stay_text():
    assert i18n.tr("Window {size}", size="{oops}") == "Window {oops}"
