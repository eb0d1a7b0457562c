"""Carry a saved handoff to the next session: by the clipboard, or by having DSH open it."""

import hashlib
import os
from pathlib import Path

import msgspec

from ctxdesk.errors import CtxdeskError
from ctxdesk.handoff.compose import Handoff
from ctxdesk.handoff.hosts import why_unable
from ctxdesk.handoff.message import CLIPBOARD_TOKENS, DRAFT_TOKENS, first_message
from ctxdesk.handoff.workdir import as_dsh_sees
from ctxdesk.host.requests import EXPIRY_SECONDS, raise_host, request_handoff, wait_for
from ctxdesk.host.state import read_state
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot


class Opened(msgspec.Struct, frozen=True):
    done: bool
    """DSH's page shows the new session."""
    text: str
    """What happened, or what is left for the user to do."""
    session_id: str | None = None
    """The new session, if DSH made it. Another `open_in_dsh` with the same path opens the same one."""


def clipboard_text(handoff: Handoff, path: Path) -> str:
    """The path and a short summary, worded to serve as a new session's first message."""
    return first_message(str(path), handoff.markdown, handoff.language, CLIPBOARD_TOKENS)


def draft_text(handoff: Handoff, snapshot: Snapshot, path: Path) -> str:
    """Like the clipboard's text, but with room for every rule, so that they outlive the file."""
    return first_message(as_dsh_sees(path, snapshot), handoff.markdown, handoff.language, DRAFT_TOKENS)


def open_in_dsh(handoff: Handoff, snapshot: Snapshot, path: Path, *, timeout: float = EXPIRY_SECONDS + 2) -> Opened:
    """Have DSH make the next session and show it with its first message unsent. Blocks, and never raises."""
    home = Path(snapshot.home)
    if cause := why_unable(home, read_state(home), "handoff"):
        return _by_hand(cause)
    key = hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
    draft = draft_text(handoff, snapshot, path)
    try:
        request = request_handoff(home, snapshot.session_id, key=key, title=handoff.title, draft=draft)
    except CtxdeskError as error:
        return _by_hand(str(error))
    outcome = wait_for(home, request, timeout)
    if outcome is None:
        return _by_hand(tr("DSH has not answered in time."))
    if not outcome.ok:
        return _by_hand(outcome.text)
    raise_host(home)
    return Opened(outcome.opened, outcome.text, outcome.session_id)


def _by_hand(cause: str) -> Opened:
    text = tr("{cause} To go on, start a new session in DSH and paste the handoff message.", cause=cause)
    return Opened(False, text)
