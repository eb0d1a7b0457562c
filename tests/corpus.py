"""Logs that real hosts wrote, with the hosts' own figures. They hold DSH's prompts, so they live elsewhere."""

import json
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
CORPUS = SHARED / "dsh" / "corpus"


def corpus_sessions():
    """A parameter (home, session id, expected) for each session, or one skipped parameter without the corpus."""
    found = [
        pytest.param(path.parent, session_id, expected, id=f"{path.parts[-3]}-{path.parts[-2]}-{number}")
        for path in sorted(CORPUS.glob("*/*/expected.json"))
        for number, (session_id, expected) in enumerate(json.loads(path.read_text("utf-8"))["sessions"].items())
    ]
    return found or [pytest.param(None, None, None, marks=pytest.mark.skip(reason="no corpus beside the checkout"))]
