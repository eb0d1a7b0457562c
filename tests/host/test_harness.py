"""The harness itself, on DSH without the hook."""

import pytest

from tests.host.builds import VERSIONS
from tests.host.dsh import Dsh, logged
from tests.host.model import Reply


@pytest.mark.parametrize("profile", ["sdk", "web"])
@pytest.mark.parametrize("version", VERSIONS)
def test_scripted_turns_reach_the_meter_and_survive_a_kill(tmp_path, version, profile):
    with Dsh(version, tmp_path / "home", profile=profile, model_window=900_000) as dsh:
        session = dsh.create()
        write = Reply(tools=[("write", {"file_path": "a.txt", "content": "a"})])
        dsh.prompt(session, "Hello " * 500, write, Reply("Written.", prompt_tokens=50_000, cached_tokens=40_000))
        assert (dsh.cwd / "a.txt").read_text() == "a"
        meter = dsh.meter(session)
        assert meter["contextPressure"]["pressureTokens"] == 50_000
        assert meter["contextPressure"]["contextWindow"] == 900_000
        assert meter["contextBreakdown"]["toolsTokens"] > 0
        assert dsh.command(session, "/compact")["kind"] == "success"
        assert len(logged(dsh.home, session, "compaction/summary")) == 1
        dsh.kill()
        dsh.start()
        dsh.prompt(dsh.fork(session), "Go on")
        assert dsh.model.summary.text in dsh.model.requests[-1].text
        dsh.stop()
