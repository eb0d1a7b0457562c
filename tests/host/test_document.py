"""The handoff document, from logs that a real DSH has just written."""

import pytest

from tests.benchmarks.handoff_facts import measure
from tests.handoffs import sections
from tests.host.builds import LATEST, VERSIONS


@pytest.mark.parametrize(("version", "language"), [(LATEST, "en"), (VERSIONS[-1], "zh")])
def test_a_session_its_fork_and_its_successor_keep_the_facts_and_no_secret(tmp_path, version, language):
    scores = {score.name: score for score, _ in measure(tmp_path, version, language, 12)}
    assert list(scores) == ["session", "fork", "next"]
    for score in scores.values():
        sections(score.markdown, language)
        assert (score.lost, score.shown, score.mistaken) == ([], [], [])
