"""Everything inside the card, and which parts show together."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QWidget

from ctxdesk import phrases
from ctxdesk.advice.window import with_window
from ctxdesk.i18n import tr
from ctxdesk.monitor.view import Listing
from ctxdesk.ui.card.facts import Facts, guidance
from ctxdesk.ui.card.handoff_panel import HandoffPanel
from ctxdesk.ui.card.head import Head
from ctxdesk.ui.card.model import CardModel, Intents
from ctxdesk.ui.card.window_words import capsule_words, state_words
from ctxdesk.ui.theme import GAP, NARROW_BELOW, PADDING, Theme
from ctxdesk.ui.widgets import STRETCH, Elided, Glyph, Paragraph, Switch, boxed, button, column, emphasise, row, rule

if TYPE_CHECKING:
    from ctxdesk.ui.card.window_control import WindowControl
    from ctxdesk.ui.details.details import Details

_PROBLEMS_SHOWN = 3


class Content(QWidget):
    """`changed` says that the card may need another size."""

    changed = Signal()

    def __init__(self, theme: Theme, intents: Intents, *, trayless: bool) -> None:
        super().__init__()
        self.setObjectName("body")
        self._theme, self._intents = theme, intents
        self._model = CardModel()
        self._narrow = self._grows_up = False

        self.title, self.folder = Elided("title"), Elided("small", mode=Qt.TextElideMode.ElideMiddle)
        self.more = Glyph(theme, "more", tr("Menu"), self._ask_for_menu)
        self.close_button = Glyph(theme, "close", tr("Close"), intents.close.emit)
        top = row(column(self.title, self.folder, gap=1), column(row(self.more, self.close_button, gap=0), STRETCH))
        top.setStretch(0, 1)
        self.pretence = Paragraph("caution")
        self.end_pretence = button("link", tr("End"), intents.end_pretence.emit)
        self.follow = button("link", tr("Show the active session"), self._follow_active)

        self.absence = Paragraph("muted")
        self.demo = button("primary", tr("Play the demo"), intents.start_demo.emit)
        emphasise(self.demo, False)
        self.head, self.facts = Head(theme), Facts()
        self.guidance = boxed(column(rule(), guidance(), gap=GAP))
        self.summary = boxed(column(self.facts, self.guidance, gap=GAP))
        self.capsule = button("capsule", "", self._on_capsule, checkable=True)
        self.details_switch = Switch(theme, tr("Details"))
        self.details_switch.toggled.connect(self._on_details)
        self.switches = boxed(row(self.capsule, STRETCH, self.details_switch))
        self.window_state, self.window_failure = Paragraph("small"), Paragraph("caution")
        # Made when first wanted, to keep their code and their widgets out of an idle tray.
        self.window_control: WindowControl | None = None
        self.details: Details | None = None
        self._control_place, self._details_place = column(), column()
        self.handoff = HandoffPanel(intents)
        self.footnote, self.problems = Paragraph("small"), Paragraph("caution")
        note = Paragraph(
            "small", tr("No tray found. Closing this window leaves ctxdesk running; start it again to reopen.")
        )
        self.no_tray = boxed(row(note, button("link", tr("Quit"), intents.quit.emit)))

        layout = column(
            top,
            row(self.pretence, self.end_pretence),
            row(self.follow, STRETCH),
            self.absence,
            self.demo,
            self.head,
            self.summary,
            self.switches,
            self.window_state,
            self.window_failure,
            self._control_place,
            self._details_place,
            self.handoff,
            self.footnote,
            self.problems,
            self.no_tray,
            gap=GAP,
        )
        layout.setContentsMargins(PADDING, PADDING - 4, PADDING, PADDING - 6)
        layout.addStretch(1)
        self.setLayout(layout)
        self.no_tray.setVisible(trayless)
        intents.open_session.connect(self.rest)

    @property
    def wide(self) -> bool:
        return self.details_switch.isChecked() or self._model.work.preview is not None

    def height_at(self, width: int, *, grows_up: bool = False) -> int:
        """Arrange for this width, and tell how high that makes it."""
        self.ensurePolished()
        narrow = width < NARROW_BELOW
        if (narrow, grows_up) != (self._narrow, self._grows_up):
            self._narrow, self._grows_up = narrow, grows_up
            self.handoff.set_narrow(narrow)
            self._render()
        self.head.set_wide(self.wide and not narrow)
        # A layout hears of changes within it later, and not at all while its window is hidden.
        for layout in reversed(self.findChildren(QLayout)):
            layout.activate()
        return self.heightForWidth(width) if self.hasHeightForWidth() else self.sizeHint().height()

    def present(self, model: CardModel) -> None:
        before, self._model = self._model.snapshot, model
        if (before and before.key) != (model.snapshot and model.snapshot.key):
            # A size picked for one session must not be applied to another.
            self._forget_choice()
        self._render()

    def say_if_trayless(self, trayless: bool) -> None:
        self.no_tray.setVisible(trayless)
        self.changed.emit()

    def present_listing(self, listing: Listing) -> None:
        if self.details:
            self.details.sessions.present(listing)

    def rest(self) -> None:
        """Go back to the calm first view."""
        self.capsule.setChecked(False)
        self._forget_choice()
        self.details_switch.setChecked(False)

    def _forget_choice(self) -> None:
        if self.window_control:
            self.window_control.forget_choice()

    def _unfolded_control(self) -> "WindowControl":
        if self.window_control is None:
            from ctxdesk.ui.card.window_control import WindowControl

            self.window_control = WindowControl(self._intents)
            self.window_control.previewed.connect(self._render)
            self._control_place.addWidget(self.window_control)
            self.window_control.tab_after(self.details_switch)
        self.window_control.set_narrow(self._narrow)
        self.window_control.set_grows_up(self._grows_up)
        return self.window_control

    def _render(self) -> None:
        model, snapshot = self._model, self._model.snapshot
        editing = snapshot is not None and model.work.preview is not None
        adjustable = snapshot is not None and not snapshot.subagent
        unfolded = adjustable and not editing and self.capsule.isChecked()
        detailed = not editing and self.details_switch.isChecked()
        self._render_notes(model)
        for part, visible in (
            (self.demo, snapshot is None and model.absence == "none" and not detailed),
            (self.head, snapshot is not None and not editing),
            (self.head.advice, not (detailed or unfolded)),
            (self.summary, snapshot is not None and not (editing or detailed or unfolded)),
            (self.guidance, model.work.path is None),
            (self.switches, not editing and (detailed or snapshot is not None or model.absence == "gone")),
            (self.capsule, adjustable),
            (self.handoff, snapshot is not None and not (detailed or unfolded)),
        ):
            part.setVisible(visible)
        control = self._unfolded_control() if unfolded else None
        if self.window_control:
            self.window_control.setVisible(unfolded)
        previewing = control is not None and control.picked
        shown = with_window(snapshot, control.choice) if snapshot and control and previewing else snapshot
        if snapshot and shown:
            self.head.present(shown, previewing=previewing)
            self.facts.present(snapshot)
            self.capsule.setText(capsule_words(model, snapshot, narrow=self._narrow))
            self.handoff.present(model)
            if control:
                control.present(model)
        state = state_words(model, snapshot) if snapshot and not (unfolded or editing) else ""
        self.window_state.say(state if snapshot and snapshot.pending else "")
        self.window_failure.say(state if snapshot and snapshot.window_failure and not snapshot.pending else "")
        if self.details:
            self.details.setVisible(detailed)
            if detailed:
                self.details.present(shown, model.history, loading=model.absence == "loading")
        self.changed.emit()

    def _render_notes(self, model: CardModel) -> None:
        snapshot = model.snapshot
        self.title.say(phrases.title_of(snapshot) if snapshot else "ctxdesk")
        self.folder.say(phrases.one_line(snapshot.cwd or "") if snapshot else "")
        pretences = {"simulation": tr("Simulation: these figures are made up."), "demo": tr("Demo: a made-up session.")}
        self.pretence.say(pretences.get(model.mode, ""))
        self.end_pretence.setVisible(model.mode != "live")
        self.follow.setVisible(model.elsewhere is not None and model.work.preview is None)
        self.absence.say("" if snapshot else _absence_words(model))
        self.footnote.say(phrases.estimate_note() if snapshot and snapshot.estimated else "")
        lines = [phrases.problem_words(problem) for problem in model.problems[:_PROBLEMS_SHOWN]]
        if (more := len(model.problems) - _PROBLEMS_SHOWN) > 0:
            lines.append(tr("{n} more; `ctxdesk status --all` lists them.", n=more))
        self.problems.say("\n".join(lines))

    def _on_capsule(self) -> None:
        self._forget_choice()
        self._render()

    def _on_details(self, wanted: bool) -> None:
        if wanted and self.details is None:
            from ctxdesk.ui.details.details import Details

            self.details = Details(self._theme, self._intents)
            self.details.changed.connect(self.changed)
            self._details_place.addWidget(self.details)
        if self.details:
            self.details.set_open(wanted)
        self._render()

    def _follow_active(self) -> None:
        if self._model.elsewhere:
            self._intents.open_session.emit(self._model.elsewhere.key)

    def _ask_for_menu(self) -> None:
        self._intents.menu.emit(self.more.mapToGlobal(self.more.rect().bottomLeft()))


def _absence_words(model: CardModel) -> str:
    if model.absence == "loading":
        return tr("Reading…")
    if model.absence == "gone":
        return tr("This session's log is gone or cannot be read.")
    places = "\n".join(phrases.one_line(str(home)) for home in model.homes)
    if any(problem.path for problem in model.problems):
        return tr("No readable session in:\n{places}", places=places)
    return tr(
        "No DSH session found yet. ctxdesk looked in:\n{places}\n\nStart one in DSH and it appears here.", places=places
    )
