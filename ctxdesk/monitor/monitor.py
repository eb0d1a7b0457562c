"""The thread that follows the logs, and tells the UI what to show and when to alert."""

import itertools
import queue
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ctxdesk.advice.alerts import Alert, Given, Thresholds, due_alert
from ctxdesk.heap import trim_heap
from ctxdesk.logs.find import LogFile, Problem
from ctxdesk.monitor.active import active_entry, candidates
from ctxdesk.monitor.catalogue import Catalogue, Entry
from ctxdesk.monitor.memory import Memory
from ctxdesk.monitor.readings import Readings
from ctxdesk.monitor.view import Listing, Row, View
from ctxdesk.session.snapshot import Snapshot

if TYPE_CHECKING:
    from ctxdesk.monitor.lookout import Lookout

RECENT = 6
_LISTING_SECONDS = 0.3
_FAULT_SECONDS = 60

Message = View | Listing | Alert


class _UnreadError(Exception):
    """A choice has to wait for a log that is now being read."""


class Monitor:
    """The public methods may be called from any thread. `tell` is called from the monitor's own."""

    def __init__(self, memory: Memory, cache: Path | None, tell: Callable[[Message], None]) -> None:
        self._memory, self._catalogue, self._tell = memory, Catalogue(cache), tell
        self._orders: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="monitor", daemon=True)
        self._stopping = False
        self._launched = (time.time(), time.monotonic())
        self._thresholds, self._auto_open = Thresholds(), True
        self._lookouts: dict[Path, Lookout] = {}
        self._readings = Readings(self._catalogue)
        # An ordered set of the sessions that have yet to be judged for an alert.
        self._grown: dict[Entry, None] = {}
        self._active: Entry | None = None
        self._recent: list[Entry] = []
        self._shown_key: str | None = None
        self._wants_history = False
        self._fault: Problem | None = None
        self._ready = self._changed = self._listing = self._listing_changed = False
        self._listing_due = self._fault_ends = 0.0
        self._untrimmed = True
        self._view = View()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wake()
        self._thread.join(5)

    def configure(self, homes: list[Path], thresholds: Thresholds, *, auto_open: bool) -> None:
        def order() -> None:
            self._thresholds, self._auto_open = thresholds, auto_open
            self._memory.rearm(thresholds)
            # Each home is scanned in full as soon as the icon is right.
            self._catalogue.set_homes(homes, hasty=not self._ready)
            for gone in self._lookouts.keys() - set(homes):
                self._lookouts.pop(gone).stop()
            self._refill_backlog()

        self._orders.put(order)

    def show(self, key: str | None, *, with_history: bool = False) -> None:
        """Keep this session in every View, for the card."""

        def order() -> None:
            self._shown_key, self._wants_history = key, with_history
            self._untrimmed |= key is None

        self._orders.put(order)

    def list_all(self, wanted: bool) -> None:
        """While wanted, read every log in the background and send Listings."""

        def order() -> None:
            if wanted != self._listing:
                self._listing, self._listing_due = wanted, 0.0
                self._refill_backlog()

        self._orders.put(order)

    def pin(self, snapshot: Snapshot | None) -> None:
        self._remember("pinned", snapshot and (snapshot.session_id, snapshot.home))

    def snooze(self, seconds: float) -> None:
        self._remember("snooze", (time.time(), time.time() + seconds))

    def mark_greeted(self) -> None:
        self._remember("greeted", True)

    def doubt_homes(self) -> None:
        """Look at the hook and the requests again, having just changed them."""

        def order() -> None:
            for lookout in self._lookouts.values():
                lookout.doubt_home()

        self._orders.put(order)

    def _remember(self, field: str, value: object) -> None:
        def order() -> None:
            setattr(self._memory.state, field, value)
            self._memory.save()

        self._orders.put(order)

    def _wake(self) -> None:
        self._orders.put(None)

    def _run(self) -> None:
        while not self._stopping:
            try:
                self._turn()
            except Exception as error:  # A tray that has silently stopped watching is worse than one that says so.
                traceback.print_exc()
                self._fault, self._changed = Problem("ctxdesk", repr(error)), True
                self._fault_ends = time.monotonic() + _FAULT_SECONDS
                time.sleep(1)
        for lookout in self._lookouts.values():
            lookout.stop()
        self._readings.close()
        if self._memory.unsaved:
            self._memory.save()

    def _turn(self) -> None:
        self._take_orders()
        if self._fault and time.monotonic() > self._fault_ends:
            self._fault, self._changed = None, True
        # Loading watchdog and setting up thousands of watches can wait until the icon is right.
        for home in self._catalogue.homes.keys() - self._lookouts.keys() if self._ready else ():
            from ctxdesk.monitor.lookout import Lookout

            self._lookouts[home] = Lookout(self._catalogue, home, self._wake)
        for lookout in self._lookouts.values():
            changes, home_changed = lookout.changes(self._in_use)
            for before, entry in changes:
                self._on_change(before, entry)
            self._changed |= home_changed
            self._listing_changed |= home_changed
        for entry in self._grown:
            self._readings.follow(entry)
        ended = self._readings.work()
        self._listing_changed |= bool(ended)
        self._untrimmed |= self._readings.busy or not self._ready
        if self._changed or any(ended) or self._readings.retry_due:
            self._changed = False
            self._publish()
        if self._listing and self._listing_changed and time.monotonic() >= self._listing_due:
            self._publish_listing()

    def _take_orders(self) -> None:
        dues = [lookout.due for lookout in self._lookouts.values()]
        if self._listing and self._listing_changed:
            dues.append(self._listing_due)
        busy = self._readings.busy or self._changed
        if self._untrimmed and not busy:
            self._untrimmed = False
            trim_heap()
        timeout = 0 if busy else max(0, min(dues) - time.monotonic()) if dues else None
        try:
            order = self._orders.get(timeout=timeout)
            while True:
                if order:
                    order()
                    self._changed = True
                order = self._orders.get_nowait()
        except queue.Empty:
            pass
        if self._memory.unsaved and not busy:
            self._memory.save()
            self._changed |= not self._memory.unsaved

    def _in_use(self) -> list[Entry]:
        shown = self._catalogue.entries.get(self._shown_key or "")
        return [entry for entry in dict.fromkeys([self._active, shown, *self._recent, *self._grown]) if entry]

    def _on_change(self, before: LogFile | None, entry: Entry) -> None:
        self._changed = self._listing_changed = True
        if not self._catalogue.holds(entry):
            return
        if before and before.name == entry.log.name:
            grew = entry.log.size != before.size
        else:
            # A file that is first seen after launch may be an old one: out of reach, or passed over in haste.
            grew = entry.log.written_at >= self._launch_time() - 1
        if grew and not entry.is_subagent():
            self._grown[entry] = None
        elif self._listing:
            self._readings.backlog.append(entry)

    def _launch_time(self) -> float:
        """By the clock as it is now, if that has been set back."""
        wall, monotonic = self._launched
        return min(wall, time.time() - (time.monotonic() - monotonic))

    def _refill_backlog(self) -> None:
        entries = reversed(self._catalogue.newest_first()) if self._listing else ()
        self._readings.backlog = [entry for entry in entries if entry.stale]
        self._listing_changed = True

    def _read_or_wait(self, entry: Entry) -> Snapshot | None:
        # The first scan was hasty, and may have taken a frozen log for the current one.
        if not self._ready and entry.read is None and (change := self._catalogue.look(entry.home, entry.key)):
            self._on_change(*change)
        # A log that was read before counts as it was then, so that a busy one cannot keep the choice open.
        if not self._readings.follow(entry) and entry.read is None:
            raise _UnreadError
        return entry.logged

    def _choose(self) -> None:
        try:
            self._active = active_entry(self._catalogue, self._memory.state.pinned, self._read_or_wait)
        except _UnreadError:
            if self._active:
                self._readings.follow(self._active)
            return
        if self._ready:
            self._recent = list(itertools.islice(candidates(self._catalogue), RECENT))
            for entry in self._recent:
                self._readings.follow(entry)
        elif self._catalogue.homes:
            self._ready = self._changed = True

    def _snapshot(self, entry: Entry | None) -> Snapshot | None:
        return self._catalogue.snapshot(entry) if entry and self._catalogue.holds(entry) else None

    def _publish(self) -> None:
        catalogue, state = self._catalogue, self._memory.state
        shown = catalogue.entries.get(self._shown_key or "")
        loading = shown is not None and not self._readings.follow(shown, with_history=self._wants_history)
        self._choose()
        active = self._snapshot(self._active)
        history = self._view.history if self._view.shown_key == self._shown_key else None
        if shown and shown.history and not loading:
            history = shown.history.copy()
        view = View(
            ready=self._ready,
            active=active,
            recent=tuple(filter(None, map(self._snapshot, self._recent))),
            shown_key=self._shown_key,
            shown=self._snapshot(shown),
            shown_loading=loading,
            history=history if self._wants_history else None,
            problems=tuple(filter(None, (*catalogue.problems(), self._memory.problem, self._fault))),
            homes=dict(catalogue.homes),
            pinned_key=active.key if active and state.pinned == (active.session_id, active.home) else None,
            snooze=state.snooze,
            greeted=state.greeted,
        )
        if view != self._view:
            self._view = view
            self._tell(view)
        self._alert()
        self._readings.let_go(self._in_use(), shown if self._wants_history else None)

    def _alert(self) -> None:
        """Judge the sessions that have grown and been read. A snooze uses up nothing."""
        state = self._memory.state
        for entry in [entry for entry in self._grown if entry not in self._readings.running]:
            if not (entry.stale and self._catalogue.holds(entry)):
                del self._grown[entry]
            snapshot = self._snapshot(entry)
            if snapshot is None or self._memory.snoozed(time.time()):
                continue
            given = state.alerts.get(snapshot.session_id, Given())
            # A card that is open on another session stays there, which must not use up this one's opening.
            auto_open = self._auto_open and self._shown_key in (None, entry.key)
            if due := due_alert(snapshot, given, self._thresholds, auto_open=auto_open):
                alert, state.alerts[snapshot.session_id] = due
                self._memory.save()
                self._tell(alert)

    def _publish_listing(self) -> None:
        self._listing_changed, self._listing_due = False, time.monotonic() + _LISTING_SECONDS
        entries = self._catalogue.newest_first()
        rows = (Row(e.key, e.log.session_id, e.log.written_at, self._catalogue.snapshot(e), e.problem) for e in entries)
        self._tell(Listing(tuple(rows), sum(entry.read is None for entry in entries)))
