"""Whether a request to DSH stands a chance, so that the user need not wait a minute to hear that it does not."""

from pathlib import Path
from typing import Literal

from ctxdesk.host.install import hook_status
from ctxdesk.host.state import HostState
from ctxdesk.i18n import tr


def why_unable(home: Path, state: HostState, ability: Literal["handoff", "compact"]) -> str | None:
    """None if a running host can do it."""
    if any(ability in host.abilities for host in state.hosts):
        return None
    if state.hosts:
        causes = (host.lacks[ability] for host in state.hosts if ability in host.lacks)
        return next(causes, tr("The hook in the running DSH cannot do this."))
    if hook_status(home).connected:
        return tr("DSH is not running, or has not loaded the hook yet.")
    return tr("The hook is not installed (`ctxdesk hook install`).")
