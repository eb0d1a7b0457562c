"""Have DSH compact a session now, which is the alternative to handing it off."""

from pathlib import Path

from ctxdesk.errors import CtxdeskError
from ctxdesk.handoff.hosts import why_unable
from ctxdesk.host.requests import Outcome, request_compact, wait_for
from ctxdesk.host.state import read_state
from ctxdesk.host.wording import explain
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot

# A model can take minutes to summarise a full window.
_PATIENCE_SECONDS = 600


def compact_now(snapshot: Snapshot, *, timeout: float = _PATIENCE_SECONDS) -> Outcome:
    """Costs a model call. Blocks until DSH answers, and never raises."""
    if snapshot.subagent:
        return Outcome(False, explain("subagent"))
    home = Path(snapshot.home)
    state = read_state(home)
    if cause := why_unable(home, state, "compact"):
        return Outcome(False, cause)
    if not state.holds(snapshot.session_id):
        return Outcome(False, explain("not-loaded"))
    try:
        request = request_compact(home, snapshot.session_id)
    except CtxdeskError as error:
        return Outcome(False, str(error))
    return wait_for(home, request, timeout) or Outcome(
        False, tr("DSH has not answered yet. It may still be compacting.")
    )
