"""What the document learns from a real git."""

import os
import subprocess
import sys

import pytest

from ctxdesk.handoff.compose import compose
from ctxdesk.handoff.git import GitState, git_state
from ctxdesk.handoff.save import save
from tests.fakes import fill
from tests.handoffs import CHANGED, document, sections
from tests.logs import read, session

posix = pytest.mark.skipif(sys.platform == "win32", reason="runs a shell script")


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "-C", repository, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "a.txt").write_text("a")
    git(work, "init", "-b", "refunds")
    git(work, "add", ".")
    git(work, "commit", "-m", fill("Use sk-{hex32}"))
    return work


def test_the_branch_and_changes_made_through_a_shell_are_listed(tmp_path, repository):
    session(tmp_path / "home", cwd=repository)
    git(repository, "config", "status.showUntrackedFiles", "no")
    (repository / "a.txt").write_text("changed")
    (repository / "新的.txt").write_text("new")
    changed = sections(document(tmp_path / "home"))[CHANGED]
    assert all(text in changed for text in ("`refunds`", "\n M a.txt\n?? 新的.txt\n", "Use [REDACTED]"))


def test_a_handoff_is_not_itself_a_change(tmp_path, repository):
    session(tmp_path / "home", cwd=repository)
    snapshot = read(tmp_path / "home")
    save(compose(snapshot), snapshot)
    assert "nothing is left to commit" in document(tmp_path / "home")


def test_a_long_status_is_cut_and_counted(tmp_path, repository):
    session(tmp_path / "home", cwd=repository)
    for number in range(100):
        (repository / f"{number}.txt").touch()
    markdown = document(tmp_path / "home")
    assert f"lines of git status ({100 - markdown.count('?? ')})" in markdown


def test_the_index_is_not_rewritten(repository):
    os.utime(repository / "a.txt", (1, 1))
    before = (repository / ".git" / "index").read_bytes()
    assert git_state(repository).changes == ()
    assert (repository / ".git" / "index").read_bytes() == before


@posix
def test_none_of_the_repositorys_programs_run(tmp_path, repository):
    (repository / ".gitattributes").write_text("* filter=mine")
    for name in ("core.fsmonitor", "filter.mine.clean"):
        git(repository, "config", name, f"touch '{tmp_path}/ran'; cat")
    os.utime(repository / "a.txt", (1, 1))
    assert git_state(repository).branch == "refunds"
    assert not (tmp_path / "ran").exists()


@posix
def test_a_git_that_hangs_is_given_up_on(repository):
    os.mkfifo(repository / ".git" / "pipe")
    git(repository, "config", "include.path", "pipe")
    assert git_state(repository, 0.2) == GitState(timed_out=True)


def test_git_variables_in_the_environment_do_not_redirect_it(tmp_path, repository, monkeypatch):
    git(tmp_path, "init", "-b", "other", "second")
    monkeypatch.setenv("GIT_DIR", str(repository / ".git"))
    assert git_state(tmp_path / "second") == GitState("other")


def test_without_a_repository_or_without_git_there_is_no_state(tmp_path, repository, monkeypatch):
    assert git_state(tmp_path / "gone") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert git_state(repository) is None
