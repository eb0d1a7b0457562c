"""How commands, questions and turns ended, which DSH logs as text meant for the model."""

import re
from typing import Any, Literal

import msgspec

_SHELLS = ("bash", "pwsh")
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
# The second and third spellings are the persistent shell's.
_EXIT = re.compile(r"\[(?:exit code:|Command finished with exit code|shell exited: code) (-?\d{1,10})\]")
_KILLED = re.compile(r"\[(?:shell )?killed by signal: \w+\]")
_TIMED_OUT = re.compile(r"\[(?:timed out after \d+ms|Command timed out or OOM)\]")
_MARKER_LINES = 4

Status = Literal["running", "finished", "exited", "killed", "timeout", "refused", "background"]


class Command(msgspec.Struct, frozen=True, gc=False):
    """A shell command. `finished` means that the log does not tell how; `code` goes with `exited`."""

    line: str
    status: Status = "running"
    code: int = 0
    output: str = ""


class _ShellArguments(msgspec.Struct):
    command: str
    run_in_background: Any = None


class _Question(msgspec.Struct):
    id: str = ""
    question: str = ""


class _Questions(msgspec.Struct):
    questions: list[_Question]


class _Answer(msgspec.Struct):
    id: str = ""
    selected: list[str] = []
    custom: str = ""


class _Answers(msgspec.Struct):
    answers: list[_Answer]


def started_command(tool: str, arguments: str | bytes) -> Command | None:
    """None for any other tool."""
    if tool not in _SHELLS:
        return None
    try:
        given = msgspec.json.decode(arguments, type=_ShellArguments)
    except _UNREADABLE:
        return None
    return Command(given.command, "background" if given.run_in_background is True else "running")


def ended_command(command: Command, result: str, failed: bool) -> Command:
    """A command that exits with an error is not a failed call: DSH adds markers to the end of its output."""
    if failed or command.status == "background":
        return Command(command.line, "refused" if failed else "background", output=result)
    lines = result.rstrip().rsplit("\n", _MARKER_LINES)
    for status, marker in (("timeout", _TIMED_OUT), ("killed", _KILLED)):
        if any(marker.fullmatch(line) for line in lines[-_MARKER_LINES:]):
            return Command(command.line, "timeout" if status == "timeout" else "killed", output=result)
    if found := _EXIT.fullmatch(lines[-1]):
        return Command(command.line, "exited", int(found[1]), "\n".join(lines[:-1]))
    return Command(command.line, "exited", 0, result)


def asks_user(tool: str) -> bool:
    return tool == "ask_user_question"


def user_answers(arguments: str, result: str) -> list[tuple[str, str]]:
    """Each question that the agent put, with what the user chose or typed."""
    try:
        asked = {item.id: item.question for item in msgspec.json.decode(arguments, type=_Questions).questions}
        answers = msgspec.json.decode(result, type=_Answers).answers
    except _UNREADABLE:
        return []
    given = ((asked.get(item.id, ""), "; ".join(filter(None, (*item.selected, item.custom)))) for item in answers)
    return [pair for pair in given if all(pair)]


def cause_of(reason: object) -> str:
    """The message of a turn's error or of a blocked goal."""
    message = reason.get("message") if isinstance(reason, dict) else reason
    return message if isinstance(message, str) else ""
