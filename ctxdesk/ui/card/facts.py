"""The four quiet rows, and the two lists that help the user judge."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QWidget

from ctxdesk import phrases
from ctxdesk.advice.coherence import grade_word, judge_coherence
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import exact_size
from ctxdesk.ui.widgets import STRETCH, Label, Paragraph, boxed, column, row


class Fact(QWidget):
    """A name and its value; hidden without one."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self.value = Paragraph()
        self.value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(Label("muted", name), self.value))

    def say(self, value: str) -> None:
        self.value.say(value)
        self.value.setAccessibleName(f"{self._name}: {value}")
        self.setVisible(bool(value))


class Facts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.cache = Fact(tr("Tokens")), Fact(tr("Cache hit"))
        self.turns, self.coherence = Fact(tr("Turns · tool calls")), Fact(tr("Task coherence"))
        self.evidence = Paragraph("small")
        self.evidence.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(self.tokens, self.cache, self.turns, column(self.coherence, self.evidence, gap=1), gap=7))

    def present(self, snapshot: Snapshot) -> None:
        about = "≈" if snapshot.estimated else ""
        self.tokens.say(f"{about}{exact_size(snapshot.used)} / {exact_size(snapshot.window)}")
        self.cache.say("" if snapshot.cache_hit is None else phrases.share_words(snapshot.cache_hit))
        self.turns.say(f"{snapshot.turns:,} · {snapshot.tool_calls:,}")
        coherence = judge_coherence(snapshot)
        self.coherence.say(grade_word(coherence))
        self.evidence.say(" · ".join(coherence.evidence[:3]))


def guidance() -> QWidget:
    stay = _list(
        tr("Stay when"),
        tr("the goal is the same or code is still changing"),
        tr("the next step needs details just discussed"),
        tr("verification is unfinished"),
    )
    switch = _list(
        tr("Switch when"),
        tr("the task is closed and the topic changes"),
        tr("it was mostly exploration, with conclusions written down"),
        tr("the same problem keeps being reworked"),
    )
    return boxed(column(stay, switch))


def _list(heading: str, *points: str) -> QBoxLayout:
    lines = (row(column(Label("small", "•"), STRETCH), Paragraph("small", point), gap=6) for point in points)
    return column(Label("caption", heading), *lines, gap=1)
