"""What the card says of a session's own window."""

from ctxdesk import phrases
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import short_size
from ctxdesk.ui.card.model import CardModel


def _stranded(model: CardModel) -> bool:
    """A request waits, and no hook would take it."""
    return bool(model.snapshot and model.snapshot.pending and model.home and not model.home.enforces_windows)


def capsule_words(model: CardModel, snapshot: Snapshot, *, narrow: bool) -> str:
    size = short_size(snapshot.window)
    if narrow:
        return tr("ctx {size}", size=size)
    wanted = snapshot.pending_window if _stranded(model) else snapshot.override
    if wanted is not None and not snapshot.override_active:
        return tr("Window {size} (inactive)", size=short_size(wanted))
    return tr("Window {size}", size=size) if snapshot.override_active else tr("Window: default {size}", size=size)


def state_words(model: CardModel, snapshot: Snapshot) -> str:
    if not _stranded(model):
        return phrases.window_state_words(snapshot)
    size = snapshot.pending_window
    return tr("{size} is set but inactive: the hook is not running in DSH.", size=short_size(size)) if size else ""
