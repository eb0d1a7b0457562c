"""What a DSH home says of its sessions outside their logs: the archive, the hook and running hosts."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ctxdesk.advice.line import assumed_policy, compaction_line
from ctxdesk.host.state import HostState, read_state
from ctxdesk.logs.find import Problem, archived_ids
from ctxdesk.session.snapshot import Snapshot

if TYPE_CHECKING:
    from ctxdesk.host.install import HookStatus


class Home(msgspec.Struct, frozen=True, dict=True):
    path: Path
    checked_hook: "HookStatus | None"
    hosts: HostState
    archived: frozenset[str]
    problem: Problem | None

    @classmethod
    def read(cls, path: Path, *, check_hook: bool = True) -> "Home":
        archive = archived_ids(path)
        archived, problem = (frozenset[str](), archive) if isinstance(archive, Problem) else (archive, None)
        return cls(path, _hook_status(path) if check_hook else None, read_state(path), archived, problem)

    @functools.cached_property
    def hook(self) -> "HookStatus":
        return self.checked_hook or _hook_status(self.path)

    @property
    def enforces_windows(self) -> bool:
        """Whether a running host applies overrides or, with none running, the next one will load the hook."""
        running = self.hosts.hosts
        return any("window" in host.abilities for host in running) if running else self.hook.connected

    def lacks(self, ability: str) -> str | None:
        """Why the running hosts cannot do this, if none of them can."""
        if any(ability in host.abilities for host in self.hosts.hosts):
            return None
        return next((host.lacks[ability] for host in self.hosts.hosts if ability in host.lacks), None)

    def complete(self, logged: Snapshot) -> Snapshot:
        """Settle the window in force and the compaction line, which the log alone cannot tell."""
        provider, model, override = logged.provider or "", logged.model or "", logged.override
        reported_policy = self.hosts.policy(logged.session_id, provider, model)
        policy = reported_policy or assumed_policy(logged.log_format)
        active = override is not None and self.enforces_windows
        model_window, window = logged.model_window, logged.window
        if logged.low_since_override is not None:
            # An override hides the model's window from the log, and DSH's ring lags by a request.
            reported = self.hosts.model_window(provider, model)
            hidden = override is not None or window != model_window
            model_window = (reported if hidden else None) or model_window
            window = override if active else model_window or window
        pending = self.hosts.pending_window(logged.session_id)
        return msgspec.structs.replace(
            logged,
            home=str(self.path),
            archived=logged.session_id in self.archived,
            window=window,
            model_window=model_window,
            override_active=active,
            pending=pending is not None,
            pending_window=pending.window if pending else None,
            window_failure=self.hosts.window_failure(logged.session_id),
            policy=policy,
            line=compaction_line(policy, model_window, override if active else None, logged.max_tokens),
            line_assumed=reported_policy is None,
        )


def _hook_status(path: Path) -> "HookStatus":
    # Importing this and hashing the hook would be a fifth of a `status`, which needs it only for an override.
    from ctxdesk.host.install import hook_status

    return hook_status(path)
