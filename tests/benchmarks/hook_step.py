"""What the hook adds to each step, inside the real DSH: `python -m tests.benchmarks.hook_step [VERSION...]`.

A session with an override takes real one-step turns, the dearest kind, as the hook checks its report once a turn.
Clocks stand around all that the hook runs. Where it wraps a method of DSH, the time inside that method is taken off.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from ctxdesk.host import hookcopy
from tests.host.builds import VERSIONS
from tests.host.dsh import Dsh
from tests.host.steps import chat, set_window

STEPS = 60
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
clock(hook.known, 'note', 1)
hook.start()
"""
_CLOCK_THE_WRAPS = "for (const [target, name] of wrapped) clock(target, name, 1)"
_GROW = """const { signal } = new AbortController()
while (session.seq < events) await ctx.get('commands').execute(agent, '/permission', [], signal)"""
_TAKE = "const taken = spent; spent = 0; return taken"


def measure(version: str, folder: Path) -> None:
    with Dsh(version, folder / "home") as dsh:
        session = chat(dsh)
        dsh.on(session, _START, url=(hookcopy.SOURCE / "hook.mjs").as_uri())
        set_window(dsh, session, 256_000)
        dsh.prompt(session, "Go on")
        dsh.on(session, _CLOCK_THE_WRAPS)

        def step() -> float:
            dsh.js(_TAKE)
            dsh.prompt(session, "Go on")
            return dsh.js(_TAKE)

        for events in EVENTS:
            dsh.on(session, _GROW, events=events)
            catching_up, *steps = (step() for _ in range(STEPS + 1))
            print(
                f"{version} {events:>7,} events: median {statistics.median(steps):.2f} ms,",
                f"90th percentile {statistics.quantiles(steps, n=10)[-1]:.2f} ms;",
                f"reading the added events, once, {catching_up:.1f} ms",
                flush=True,
            )


if __name__ == "__main__":
    for wanted in sys.argv[1:] or VERSIONS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(wanted, Path(scratch))
