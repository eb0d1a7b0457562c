"""What the hook adds to each step, inside the real DSH: `python -m tests.benchmarks.hook_step [VERSION...]`.

A session with an override takes real steps. Clocks stand around the hook's two listeners and its three wraps, and the
time inside the wrapped methods of DSH is taken off. The figure errs high: it includes the clocks themselves, and one
look-up of the model that the hook makes in DSH's place.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from ctxdesk.host import hookcopy
from tests.host.builds import VERSIONS
from tests.host.dsh import Dsh
from tests.host.steps import chat, set_window

STEPS = 40
EVENTS = (1_000, 10_000, 100_000)

_START = """
globalThis.spent = 0
globalThis.clock = (target, name, sign) => {
    const original = target[name]
    const value = function (...args) {
        const started = performance.now(), stop = () => void (spent += sign * (performance.now() - started))
        const result = original.apply(this, args)
        return result instanceof Promise ? result.finally(stop) : (stop(), result)
    }
    Object.defineProperty(target, name, { value, writable: true, configurable: true })
}
const engine = ctx.get('compaction')[Symbol.for('cordis.original')]
globalThis.wrapped = [[engine, 'compactIfNeeded'], [session, 'append'], [session, 'requestContext']]
for (const [target, name] of wrapped) clock(target, name, -1)
const hook = new (await ctx.get('loader').import(url)).Hook(ctx)
for (const name of ['beforeStep', 'beforeRequest']) clock(hook, name, 1)
hook.start()
"""
_CLOCK_THE_WRAPS = "for (const [target, name] of wrapped) clock(target, name, 1)"
_GROW = """const { signal } = new AbortController()
while (session.seq < events) await ctx.get('commands').execute(agent, '/permission', [], signal)"""


def step(dsh: Dsh, session: str) -> float:
    dsh.js("spent = 0")
    dsh.prompt(session, "Go on")
    return dsh.js("return spent")


def measure(version: str, folder: Path) -> None:
    with Dsh(version, folder / "home") as dsh:
        session = chat(dsh)
        dsh.on(session, _START, url=(hookcopy.SOURCE / "hook.mjs").as_uri())
        set_window(dsh, session, 256_000)
        dsh.prompt(session, "Go on")
        dsh.on(session, _CLOCK_THE_WRAPS)
        for events in EVENTS:
            dsh.on(session, _GROW, events=events)
            catching_up, *added = (step(dsh, session) for _ in range(STEPS + 1))
            low, median, high = statistics.quantiles(added)
            print(
                f"{version} {events:>7,} events: median {median:.2f} ms (quartiles {low:.2f}, {high:.2f});",
                f"reading the added events, once, {catching_up:.1f} ms",
                flush=True,
            )


if __name__ == "__main__":
    for wanted in sys.argv[1:] or VERSIONS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(wanted, Path(scratch))
