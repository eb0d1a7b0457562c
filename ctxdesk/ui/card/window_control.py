"""The slider, the field and the presets for a session's own window."""

import itertools
import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSlider, QWidget

from ctxdesk import phrases
from ctxdesk.advice.window import window_warnings
from ctxdesk.errors import CtxdeskError
from ctxdesk.host.install import patch_path
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import exact_size, parse_window, short_size
from ctxdesk.ui.card.model import CardModel, Intents
from ctxdesk.ui.card.window_words import state_words
from ctxdesk.ui.theme import TARGET
from ctxdesk.ui.widgets import STRETCH, Label, Paragraph, boxed, button, column, row

PRESETS = (64_000, 128_000, 256_000, 512_000, 1_000_000, 2_000_000)
SMALLEST, LARGEST = 16_000, 2_000_000
_STEPS = 140
_SPAN = math.log(LARGEST / SMALLEST)


def position_of(size: int) -> int:
    return max(0, min(_STEPS, round(math.log(size / SMALLEST) / _SPAN * _STEPS)))


def size_at(position: int) -> int:
    """A round number, and a preset where the position is that preset's."""
    for size in (32_000, *PRESETS):
        if position_of(size) == position:
            return size
    exact = SMALLEST * math.exp(_SPAN * position / _STEPS)
    unit = 500 if exact < 32_000 else 1000 if exact < 300_000 else 10_000
    return round(exact / unit) * unit


class WindowControl(QWidget):
    """Picking only previews: `picked` is true, and `choice` is a size or None for the model's. Apply commits."""

    previewed = Signal()

    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self._intents = intents
        self._model = CardModel()
        self._error = ""
        self.picked = False
        self.choice: int | None = None

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setPageStep(20)
        self.slider.setAccessibleName(tr("Window size"))
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.valueChanged.connect(lambda position: self._pick(size_at(position)))
        self.presets = {
            size: button("preset", _name(size), partial(self._pick, size), checkable=True) for size in PRESETS
        }
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        self._columns = 0
        self.field = QLineEdit(placeholderText=tr("256k or 1.5M"), maxLength=60)
        self.field.setAccessibleName(tr("Exact window size"))
        self.field.textEdited.connect(self._on_typed)
        self.default = button("", tr("Use model default"), partial(self._pick, None))
        self.apply = button("primary", tr("Apply"), self._commit)
        for control in (self.field, self.default):
            control.setMinimumHeight(TARGET)
        self.comparison, self.message, self.state = Paragraph("small"), Paragraph("caution"), Paragraph("small")
        self.connect_button = button("", tr("Connect DSH"), intents.connect_dsh.emit)
        self.connect_note = Paragraph("small")
        self.connection = boxed(column(self.connect_note, row(self.connect_button, STRETCH), gap=6))

        ends = (Label("small", _name(size)) for size in (SMALLEST, LARGEST))
        self.set_narrow(False)
        entry = row(self.field, self.default, self.apply, gap=6)
        track = row(next(ends), self.slider, next(ends))
        self._rows = column(track, self._grid, entry, self.comparison, self.message, self.state, self.connection)
        self.setLayout(self._rows)

    def set_grows_up(self, grows_up: bool) -> None:
        """Warnings come and go under a drag. They go on the side where the card grows, so that the slider stays put."""
        if grows_up != (self._rows.indexOf(self.message) == 0):
            self._rows.removeWidget(self.message)
            self._rows.insertWidget(0 if grows_up else self._rows.indexOf(self.state), self.message)

    def tab_after(self, previous: QWidget) -> None:
        controls = (self.slider, *self.presets.values(), self.field, self.default, self.apply, self.connect_button)
        for before, after in itertools.pairwise((previous, *controls)):
            QWidget.setTabOrder(before, after)

    def set_narrow(self, narrow: bool) -> None:
        columns = 3 if narrow else len(PRESETS)
        if columns != self._columns:
            self._columns = columns
            self.default.setText(tr("Default") if narrow else tr("Use model default"))
            for index, preset in enumerate(self.presets.values()):
                self._grid.removeWidget(preset)
                self._grid.addWidget(preset, *divmod(index, columns))

    def forget_choice(self) -> None:
        self.picked, self._error = False, ""

    def present(self, model: CardModel) -> None:
        self._model, snapshot = model, model.snapshot
        assert snapshot
        settled = snapshot.pending_window if snapshot.pending else snapshot.override
        override = self.choice if self.picked else settled
        size = override or snapshot.model_window
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(position_of(size or LARGEST))
        self.slider.setAccessibleDescription(short_size(size))
        for preset_size, preset in self.presets.items():
            preset.setChecked(preset_size == override)
        # What the user is typing stays as typed.
        if not (self.field.isModified() and (self.picked or self._error)):
            self.field.setText(exact_size(override) if override else "")
        self.apply.setEnabled(model.mode == "live" and self.picked)
        comparison = tr(
            "Model default {default} · {model} · current {current}",
            default=short_size(snapshot.model_window),
            model=phrases.one_line(snapshot.model or phrases.UNKNOWN, 60),
            current=short_size(snapshot.window),
        )
        self.comparison.say(comparison)
        # Once a window is in force, DSH has already acted on present use.
        warnings = [
            w.text for w in window_warnings(snapshot, override) if self.picked or (override and w.kind != "below_use")
        ]
        if snapshot.window_failure:
            warnings.insert(0, state_words(model, snapshot))
        self.message.say(self._error or "\n".join(filter(None, warnings)))
        self._present_state(model, snapshot)

    def _present_state(self, model: CardModel, snapshot: Snapshot) -> None:
        home = model.home if model.mode == "live" else None
        notes = ["" if snapshot.window_failure else state_words(model, snapshot), model.work.window_note]
        if home is None:
            notes.append(tr("This session is made up, so a window can only be previewed."))
        else:
            notes += [home.lacks("window") or "", home.hook.problem or ""]
        self.state.say("\n".join(filter(None, notes)))
        outdated = home is not None and home.hook.outdated
        self.connection.setVisible(home is not None and (outdated or not (home.hook.connected or home.hosts.hosts)))
        if home:
            why = tr("The hook in DSH is out of date.") if outdated else tr("A window needs ctxdesk's hook inside DSH.")
            self.connect_note.say(f"{why}\n{tr('This edits {path}', path=patch_path(home.path))}")
            self.connect_button.setText(tr("Update the hook") if outdated else tr("Connect DSH"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._commit()
        else:
            super().keyPressEvent(event)

    def _pick(self, choice: int | None) -> None:
        self.picked, self.choice, self._error = True, choice, ""
        self.field.setModified(False)
        # A click gives no button the focus, and Enter should commit after one.
        if not self.isAncestorOf(self.window().focusWidget()):
            self.setFocus()
        self.previewed.emit()

    def _on_typed(self, text: str) -> None:
        self.forget_choice()
        try:
            if text.strip():
                self.choice, self.picked = parse_window(text), True
        except CtxdeskError as error:
            self._error = str(error)
        self.previewed.emit()

    def _commit(self) -> None:
        if self.apply.isEnabled():
            # Disabling Apply would pass the focus to "Connect DSH", where a second Enter would edit a file.
            if self.apply.hasFocus():
                self.field.setFocus()
            self.forget_choice()
            self._intents.apply_window.emit(self.choice)
            self.previewed.emit()


def _name(size: int) -> str:
    return short_size(size).replace(".0", "")
