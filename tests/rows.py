"""A log's lines as plain values, in any of DSH's formats, for tests that need a shape that SyntheticLog lacks."""

import json

from tests.logs import frame, lines, read, write_log

FORMATS = range(5)


def text(words):
    return [{"type": "text", "text": words}]


def usage(uncached, output=5, read=None, write=None):
    cache = {"cacheReadTokens": read, "cacheWriteTokens": write}
    return {"inputTokens": uncached, "outputTokens": output} | {k: v for k, v in cache.items() if v is not None}


def log_name(version, compressed=True):
    return "session" + (f".v{version}" if version else "") + ".jsonl" + ".zstd" * compressed


class Rows(list):
    """Each method appends events and returns the seq of the last."""

    def __init__(self, version=4, window=100_000, **header):
        super().__init__([{"type": "session", "version": version, "id": "raw", "cwd": "/work", **header}])
        self.version, self.step = version, 0
        if window:
            self.context(window)

    @property
    def seq(self):
        return len(self) - 1

    def add(self, kind, data=None, **envelope):
        self.append({"type": kind, "seq": self.seq, "time": 1000 * len(self), "data": data or {}, **envelope})
        return self.seq - 1

    def context(self, window, model="m"):
        return self.add("request/context", {"provider": "p", "model": model, "contextWindow": window})

    def user(self, content, kind="user", op="append", **more):
        blocks = text(content) if isinstance(content, str) else content
        return self.add("user/message", {"content": blocks, "source": {"kind": kind}, **more}, surfaceOp=op)

    def reply(self, words, used=None, **more):
        self.step += 1
        data = {"turn": 1, "step": self.step, "message": {"content": text(words) if words else []}, **more}
        return self.add("assistant/message", data | ({} if used is None else {"usage": used}), surfaceOp="append")

    def tool(self, name, arguments, output="ok", *, failed=False, **more):
        call = f"call{self.seq}"
        typed = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.add("tool/call", {"callId": call, "name": name, "arguments": typed})
        return self.result(call, output, failed=failed, **more)

    def result(self, call, output, *, failed=False, op="append", **more):
        body = {"content": text(output), "isError": failed}
        message = body if self.version >= 4 else {"content": [{"type": "tool-result", **body}]}
        return self.add("tool/result", {"message": {"source": {"callId": call}, **message}, **more}, surfaceOp=op)

    def span(self, first, last):
        names = ("startSeq", "endSeq") if self.version >= 3 else ("start", "end")
        return {"op": "replace", names[0]: first, names[1]: last}

    def compact(self, first, last, shadowed, summary="Summary."):
        self.add("compaction/summary", {"summary": text(summary), "shadowedTokenCount": shadowed})
        return self.user(summary, "compact-checkpoint", self.span(first, last))

    def prune(self, seq, shadowed, output="[pruned]"):
        self.add("compaction/prune", {"shadowedTokenCount": shadowed})
        return self.result("an old call", output, op=self.span(seq, seq))

    def turn(self, used=None, kind="completed"):
        self.add("turn/start")
        self.user("Go on")
        self.reply("", used and usage(used))
        return self.add("turn/end", {"reason": {"kind": kind}})

    def end_seed(self, **header):
        """Make all so far the copy of a parent's events."""
        self[0] |= {"parentSession": "parent", **header}
        self[0] |= {"isSeeded": True} if self.version >= 3 else {"seedLength": self.seq}
        return self.add("session/end-seed", {"inherited": True} if self.version >= 3 else {})

    def frames(self):
        return [frame(lines(row)) for row in self]

    def write(self, home, compressed=True):
        data = frame(lines(self[0])) + frame(lines(*self[1:])) if compressed else lines(*self)
        return write_log(home, log_name(self.version, compressed), data, self[0]["id"])

    def read(self, home):
        self.write(home)
        return read(home, self[0]["id"])


def story(version=4, **header):
    """A little of everything. It ends at 2,000 prompt tokens and a reply of 10."""
    rows = Rows(version, **header)
    rows.add("request/header", {"header": {"config": {"maxTokens": 1000}, "tools": [{"name": "写"}]}})
    rows.add("session/title", {"title": "订单 😀\u2028service"})
    rows.add("turn/start")
    rows.add("agent/inbox/spliced", {"inserted": [{"id": "q", "source": {"kind": "user"}}]})
    first = rows.user("Fix the cart", id="q")
    rows.user([{"type": "image", "url": "cart.png"}], "agent-instructions")
    rows.add("assistant/chunk", {"turn": 1, "step": 1, "chunk": {"usage": usage(900, read=100)}})
    rows.reply("Looking.")
    big = rows.tool("read", {"file_path": "cart.py"}, "x = 1\n" * 100)
    rows.add("some-plugin/note", {"any": ["thing"]}, ignorable=True)
    last = rows.tool("edit", {"file_path": "cart.py"})
    rows.add("todo/write", {"todos": [{"content": "Test it", "status": "pending"}]})
    rows.prune(big, 158)
    rows.add("turn/end", {"reason": {"kind": "completed"}})
    rows.compact(first, last, 60)
    rows.add("context-window/set", {"window": 64_000})
    rows.add("turn/start")
    rows.user("Now the test")
    rows.tool("write", {"file_path": "test_cart.py"})
    rows.reply("Done.", usage(500, read=1500))
    rows.add("turn/end", {"reason": {"kind": "completed"}})
    return rows
