"""The primary button, its quiet companions, and what came of them."""

import itertools
import time
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QBoxLayout, QWidget

from ctxdesk import phrases
from ctxdesk.advice.coherence import judge_coherence
from ctxdesk.advice.recommendation import recommend
from ctxdesk.i18n import tr
from ctxdesk.ui.card.model import CardModel, Intents, Work
from ctxdesk.ui.widgets import STRETCH, Paragraph, boxed, button, column, emphasise, row

if TYPE_CHECKING:
    from ctxdesk.ui.card.preview import Preview


class HandoffPanel(QWidget):
    def __init__(self, intents: Intents) -> None:
        super().__init__()
        self._intents, self._work = intents, Work()
        # Made when first wanted: an editor would add a megabyte to an idle tray.
        self.preview: Preview | None = None

        self.mid_turn, self.result, self.path = Paragraph("caution"), Paragraph(), Paragraph("small")
        self.open_file = button("link", tr("Open file"), lambda: self._open(folder=False))
        self.open_folder = button("link", tr("Open folder"), lambda: self._open(folder=True))
        self.elsewhere = button("link", tr("Save elsewhere…"), intents.save_elsewhere.emit)
        outcome = column(self.result, self.path, row(self.open_file, self.open_folder, self.elsewhere, STRETCH), gap=3)
        outcome.setContentsMargins(12, 9, 12, 8)
        self.outcome = boxed(outcome, "well")

        self.primary = button("primary", "", intents.hand_off.emit)
        self.preview_link = button("link", tr("Preview first"), intents.preview_handoff.emit)
        self.back = button("link", tr("Discard preview"), intents.cancel_preview.emit)
        self.compact = button("link", tr("Compact now (costs a model call)"), intents.compact.emit)
        self._links = links = row(self.preview_link, self.back, STRETCH, self.compact, gap=0)
        self._column = column(self.mid_turn, self.outcome, column(self.primary, links, gap=4))
        self.setLayout(self._column)

    def set_narrow(self, narrow: bool) -> None:
        self._links.setDirection(QBoxLayout.Direction.TopToBottom if narrow else QBoxLayout.Direction.LeftToRight)

    def present(self, model: CardModel) -> None:
        snapshot, work = model.snapshot, model.work
        assert snapshot
        previewing = work.preview is not None
        self._work = work
        if previewing and self.preview is None:
            from ctxdesk.ui.card.preview import Preview

            self.preview = Preview(self._intents)
            self._column.insertWidget(0, self.preview)
            links = (self.open_file, self.open_folder, self.elsewhere)
            buttons = (self.primary, self.preview_link, self.back, self.compact)
            for before, after in itertools.pairwise((self.preview.goal, self.preview.editor, *links, *buttons)):
                self.setTabOrder(before, after)
        if self.preview:
            self.preview.present(work)
        working = snapshot.state(time.time()) == "working" and not work.path
        self.mid_turn.say(tr("DSH is mid-turn: a handoff now leaves out the rest of it.") if working else "")

        self.outcome.setVisible(bool(work.result))
        self.result.say(work.result)
        self.path.say(phrases.one_line(str(work.path or "")))
        self.open_file.setVisible(bool(work.path))
        self.open_folder.setVisible(bool(work.path))
        self.elsewhere.setVisible(work.unsaved)

        again = tr("Open the new session again") if work.opened else tr("Open a new session in DSH")
        self.primary.setText(work.busy or (again if work.path else tr("Write handoff and open new session")))
        advised = recommend(snapshot, judge_coherence(snapshot)).choice == "new"
        emphasise(self.primary, not work.path and (advised or previewing))
        self.preview_link.setVisible(not previewing)
        self.back.setVisible(previewing)
        self.compact.setVisible(not previewing)
        # A busy button stays enabled and is ignored: disabling it would throw the keyboard's focus to the next one.
        self.primary.setEnabled(model.mode != "simulation")
        self.preview_link.setEnabled(model.mode != "simulation")
        self.compact.setEnabled(model.mode == "live" and not snapshot.subagent)

    def _open(self, *, folder: bool) -> None:
        if path := self._work.path:
            self._intents.open_path.emit(path.parent if folder else path)
