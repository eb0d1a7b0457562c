"""Real sizes are read; what lies past a limit is refused by name, in bounded memory."""

import contextlib
import tracemalloc

import pytest
import zstandard

from ctxdesk.logs import limits, reader
from ctxdesk.logs.limits import MB
from tests import logs
from tests.logs import frame, lines, problem, read, write_log
from tests.rows import Rows, log_name, usage

HEAD = frame(lines(*Rows()))


@contextlib.contextmanager
def memory_below(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def run_of(byte, blocks):
    """One frame of 128 KiB for every four bytes stored."""
    block = (128 * 1024 << 3 | 2).to_bytes(3, "little") + byte
    return b"\x28\xb5\x2f\xfd\x00\x58" + block * blocks + b"\x01\x00\x00"


@pytest.mark.parametrize("compressed", [True, False], ids=["zstd", "plain"])
@pytest.mark.parametrize("kind", ["noise", "repetitive", "JSON"])
def test_a_20_mb_tool_result_is_read(tmp_path, compressed, kind):
    rows = Rows()
    rows.reply("", usage(100))
    output = logs.noise(20 * MB) if kind == "noise" else {"repetitive": "aaaaa", "JSON": '[""],'}[kind] * (4 * MB)
    rows.tool("bash", {"command": "cat dump"}, output)
    rows.write(tmp_path, compressed)
    found = read(tmp_path, "raw")
    assert (found.used, found.overflow, found.largest[0].subject) == (100 + 8 + 5 * MB, True, "cat dump")


LINE = lines({"type": "step/end", "data": "x" * MB})
BOMBS = {
    "one frame of 8 GB": (lambda: run_of(b"\n", 65_000), "a frame exceeds the limit of 128 MB"),
    "one line of 8 GB": (lambda: run_of(b"x", 8) * 8000, "a line exceeds the limit of 64 MB"),
    "8 GB of long lines": (lambda: frame(LINE) * 8000, "expands far more"),
    "8 GB of blank lines": (lambda: run_of(b"\n", 8) * 8000, "expands far more"),
    "2 GB of tiny events": (lambda: frame(b'{"type":"turn/start"}\n' * 50_000) * 2000, "expands far more"),
}


@pytest.mark.parametrize(("make", "cause"), BOMBS.values(), ids=BOMBS)
def test_a_small_file_that_decodes_to_gigabytes_is_refused(tmp_path, make, cause):
    assert write_log(tmp_path, log_name(4), HEAD + make()).stat().st_size < MB
    with memory_below(150 * MB):
        assert cause in problem(tmp_path)


@pytest.mark.parametrize("filling", [b"{},", b'",",', b'"\\ud800",'], ids=["blocks", "strings", "escapes"])
def test_such_a_file_is_refused_before_its_slow_lines_are_parsed(tmp_path, monkeypatch, filling):
    line = b'{"type":"user/message","data":{"content":[' + filling * (MB // 2) + b"0]}}\n"
    write_log(tmp_path, log_name(4), HEAD + frame(line) * 200)
    parsed, decode = [], reader.decode_events
    monkeypatch.setattr(reader, "decode_events", lambda text, *rest: parsed.append(len(text)) or decode(text, *rest))
    assert "expands far more" in problem(tmp_path)
    assert sum(parsed) < MB


def test_a_line_of_millions_of_values_is_refused(tmp_path):
    line = b'{"type":"context-window/set","data":[' + b"[]," * (5 * MB) + b"0]}\n"
    write_log(tmp_path, log_name(4), HEAD + frame(line))
    assert "more than 2,000,000 values" in problem(tmp_path)


def test_tool_arguments_of_millions_of_values_cost_no_memory(tmp_path):
    rows = Rows()
    rows.tool("bash", '{"command":[' + "[]," * (3 * MB) + "0]}")
    rows.write(tmp_path)
    with memory_below(100 * MB):
        assert read(tmp_path, "raw").tool_calls == 1


@pytest.mark.parametrize("compressed", [True, False], ids=["zstd", "plain"])
def test_the_line_limit_is_exact(tmp_path, monkeypatch, compressed):
    monkeypatch.setattr(limits, "MAX_LINE", 3 * MB)
    for home, excess in ((tmp_path / "at", 0), (tmp_path / "past", 1)):
        rows = Rows()
        rows.add("step/end", "x")
        rows[-1]["data"] *= 3 * MB + 2 - len(lines(rows[-1])) + excess
        rows.reply("", usage(100))
        rows.write(home, compressed)
    assert read(tmp_path / "at", "raw").used == 100
    assert "a line exceeds the limit of 3 MB" in problem(tmp_path / "past")


def test_a_frame_too_large_even_as_stored_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAME", MB)
    write_log(tmp_path, log_name(4), HEAD + frame(logs.noise(3 * MB).encode()))
    assert "a frame exceeds the limit of 1 MB" in problem(tmp_path)


def test_a_frame_that_asks_for_a_huge_window_is_refused(tmp_path):
    write_log(tmp_path, log_name(4), HEAD + run_of(b"\n", 1).replace(b"\x00\x58", b"\x00\xa8", 1))
    assert "memory" in problem(tmp_path)


def test_a_frame_of_endless_empty_blocks_is_refused(tmp_path):
    write_log(tmp_path, log_name(4), HEAD + zstandard.FRAME_HEADER + b"\x00\x58" + bytes(3 * MB))
    assert "never ends" in problem(tmp_path)


NESTED_AT = {
    "an unknown event": '{"type":"x","data":%s}',
    "tools": '{"type":"request/header","data":{"header":{"tools":%s}}}',
    "arguments": '{"type":"tool/ptc-dispatch","data":{"name":"write","arguments":{"x":%s}}}',
    "a stream": '{"type":"assistant/attempt","data":{"stream":%s}}',
    "a block": '{"type":"user/message","surfaceOp":"append","data":{"content":[{"type":"image","x":%s}]}}',
    "a turn's error": '{"type":"turn/end","data":{"reason":{"error":%s}}}',
}


@pytest.mark.parametrize("template", NESTED_AT.values(), ids=NESTED_AT)
def test_nesting_is_read_up_to_the_limit_and_never_crashes_beyond(tmp_path, template):
    def outcome(depth):
        write_log(tmp_path, log_name(4), HEAD + frame((template % ("[" * depth + "]" * depth) + "\n").encode()))
        return "read" if read(tmp_path, "raw") else problem(tmp_path).partition(":")[0]

    assert (outcome(limits.SAFE_NESTING - 5), outcome(200_000)) == ("read", "Too deep")
    assert {outcome(depth) for depth in range(900, 1000)} <= {"read", "Too deep"}


def test_results_nested_in_results_are_sized_by_dsh_s_rule(tmp_path):
    blocks = [{"type": "text", "text": "abcd"}]
    for _ in range(100):
        blocks = [{"type": "tool-result", "content": blocks}]
    rows = Rows(3)
    rows.user(blocks)
    assert rows.read(tmp_path).breakdown.messages == 4 + 100 * 4 + 5


def test_memory_does_not_follow_the_log_s_size(tmp_path):
    log = logs.session(tmp_path)
    size = log.path.stat().st_size
    log.tool("read", {"file_path": "a"}, logs.noise(20_000))
    log.flush()
    logs.append(log.path, log.path.read_bytes()[size:] * 2500)
    with memory_below(6 * MB):
        assert read(tmp_path).tool_calls == 2501
