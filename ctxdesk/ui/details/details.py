"""Three tabs: the history, what fills the context, and all sessions."""

import importlib
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ctxdesk.i18n import tr
from ctxdesk.session.history import History
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.ui.background import Background
from ctxdesk.ui.card.model import Intents
from ctxdesk.ui.details.contents import ContentsView
from ctxdesk.ui.details.sessions import SessionsView
from ctxdesk.ui.theme import Theme
from ctxdesk.ui.widgets import STRETCH, Paragraph, boxed, button, column, row, rule

if TYPE_CHECKING:
    from ctxdesk.ui.details.chart import Chart


class Details(QWidget):
    changed = Signal()

    def __init__(self, theme: Theme, intents: Intents) -> None:
        super().__init__()
        self._theme, self._intents = theme, intents
        self._snapshot: Snapshot | None = None
        self._history: History | None = None
        self._tab = "history"
        names = {"history": tr("History"), "contents": tr("What fills it"), "sessions": tr("All sessions")}
        self.tabs = {tab: button("tab", name, partial(self.select, tab), checkable=True) for tab, name in names.items()}
        self.chart: Chart | None = None
        self.no_chart = Paragraph("muted")
        self._chart_place = column(self.no_chart)
        self.contents, self.sessions = ContentsView(theme), SessionsView(theme, intents)
        self._pages = {"history": boxed(self._chart_place), "contents": self.contents, "sessions": self.sessions}
        self.setLayout(column(rule(), row(*self.tabs.values(), STRETCH, gap=4), *self._pages.values(), gap=10))
        self._loading: Background | None = None

    def set_open(self, is_open: bool) -> None:
        self._intents.want_history.emit(is_open and self._tab == "history")
        self._intents.want_listing.emit(is_open and self._tab == "sessions")
        if not is_open:
            self._history = None
            self.sessions.clear()

    def select(self, tab: str) -> None:
        self._tab = tab
        self.set_open(True)
        self._render()
        self.changed.emit()

    def present(self, snapshot: Snapshot | None, history: History | None, *, loading: bool) -> None:
        self._snapshot, self._history = snapshot, history
        if not (snapshot or loading) and self._tab != "sessions":
            self.select("sessions")
        else:
            self._render()

    def _render(self) -> None:
        snapshot, history, tab = self._snapshot, self._history, self._tab
        for name, page in self._pages.items():
            page.setVisible(name == tab and (snapshot is not None or name == "sessions"))
            self.tabs[name].setChecked(name == tab)
            self.tabs[name].setEnabled(snapshot is not None or name == "sessions")
        if snapshot and tab == "contents":
            self.contents.present(snapshot)
        elif snapshot and tab == "history":
            self._present_chart(snapshot, history)

    def _present_chart(self, snapshot: Snapshot, history: History | None) -> None:
        drawable = history is not None and len(history.used) > 0
        if drawable and self._loading is None:
            # The card paints first. Only NumPy can load on another thread: pyqtgraph sets up Qt classes as it loads.
            self._loading = Background(self)
            self._loading.run(partial(importlib.import_module, "numpy"), self._load_chart, self.no_chart.say)
        if self.chart:
            self.chart.setVisible(drawable)
            if history and drawable:
                self.chart.present(snapshot, history)
        waiting = history is None or drawable
        self.no_chart.say("" if self.chart and drawable else tr("Reading…") if waiting else tr("No requests to draw."))

    def _load_chart(self, _numpy: object) -> None:
        from ctxdesk.ui.details.chart import Chart

        self.chart = Chart(self._theme)
        self._chart_place.addWidget(self.chart)
        self._render()
        self.changed.emit()
