"""Where the UI's figures come from: the real homes, the demo, or a simulation laid over either."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from ctxdesk import simulation
from ctxdesk.advice.alerts import Alert
from ctxdesk.monitor.memory import Memory, state_path
from ctxdesk.monitor.monitor import Message, Monitor
from ctxdesk.monitor.view import View
from ctxdesk.places import own_folder
from ctxdesk.session.history import History
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.settings import Settings
from ctxdesk.ui.card.model import Mode

if TYPE_CHECKING:
    from ctxdesk.demo import Demo

DEMO_TURN_MS = 4000


class Feed(QObject):
    """The real homes stay watched, and keep alerting, during a demo or a simulation."""

    changed = Signal()
    alerted = Signal(object)
    listed = Signal(object)
    _told = Signal(object, object)

    def __init__(self, first_home: str | Path | None, settings: Settings) -> None:
        super().__init__()
        self._first_home, self._settings = first_home, settings
        self._views = {False: View(), True: View()}
        self._demo: tuple[Demo, Monitor] | None = None
        self._simulated: Snapshot | None = None
        self._demo_clock = QTimer(self, interval=DEMO_TURN_MS)
        self._demo_clock.timeout.connect(self._play_on)
        self._told.connect(self._on_told)
        self.real = Monitor(Memory(state_path()), own_folder("cache"), lambda message: self._told.emit(message, None))
        self.configure(settings)
        self.real.start()

    @property
    def mode(self) -> Mode:
        return "simulation" if self._simulated else "demo" if self._demo else "live"

    @property
    def monitor(self) -> Monitor:
        return self._demo[1] if self._demo else self.real

    @property
    def view(self) -> View:
        real = self._views[False]
        view = msgspec.structs.replace(self._views[True], snooze=real.snooze) if self._demo else real
        if self._simulated is None:
            return view
        return msgspec.structs.replace(
            view,
            ready=True,
            active=self._simulated,
            shown_key=simulation.KEY,
            shown=self._simulated,
            shown_loading=False,
            history=History(),
        )

    def pretends(self, key: str) -> bool:
        """Whether a session belongs to the demo or the simulation that is running."""
        if self._simulated:
            return key == simulation.KEY
        return self._demo is not None and Path(key).is_relative_to(self._demo[0].home)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self.real.configure(settings.all_homes(self._first_home), settings.thresholds, auto_open=settings.auto_open)

    def simulate(self, ratio: float) -> None:
        self._end_demo()
        self._simulated = simulation.simulated(ratio)
        self.changed.emit()
        if alert := simulation.simulated_alert(self._simulated, self._settings.thresholds):
            self.alerted.emit(alert)

    def start_demo(self) -> None:
        from ctxdesk.demo import Demo

        self._end_demo()
        demo = Demo()
        monitor = Monitor(Memory(None), None, lambda message: self._told.emit(message, demo))
        monitor.configure([demo.home], self._settings.thresholds, auto_open=self._settings.auto_open)
        monitor.start()
        self._demo, self._simulated = (demo, monitor), None
        self._demo_clock.start()
        self.changed.emit()

    def end_pretence(self) -> None:
        self._end_demo()
        self._simulated = None
        self.changed.emit()

    def stop(self) -> None:
        self._end_demo()
        self.real.stop()

    def _end_demo(self) -> None:
        if self._demo:
            (demo, monitor), self._demo, self._views[True] = self._demo, None, View()
            self._demo_clock.stop()
            monitor.stop()
            demo.close()

    def _play_on(self) -> None:
        if not (self._demo and self._demo[0].advance()):
            self._demo_clock.stop()

    def _on_told(self, message: Message, demo: "Demo | None") -> None:
        current = demo is (self._demo[0] if self._demo else None)
        if demo and not current:
            return
        if isinstance(message, Alert):
            self.alerted.emit(msgspec.structs.replace(message, simulated=demo is not None))
        elif isinstance(message, View):
            self._views[demo is not None] = message
            self.changed.emit()
        elif current:
            self.listed.emit(message)
