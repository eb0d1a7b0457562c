"""What a window would mean for a session, before it is applied."""

from typing import Literal

import msgspec

from ctxdesk.advice.line import assumed_policy, compaction_line
from ctxdesk.i18n import tr
from ctxdesk.session.snapshot import Snapshot
from ctxdesk.sizes import short_size

# A compaction keeps 16% of the window and adds a summary; below this share, what is left fills within a few steps.
_WORKING_SHARE = 0.5


class WindowWarning(msgspec.Struct, frozen=True):
    kind: Literal["above_model", "below_use", "too_small"]
    text: str


def with_window(snapshot: Snapshot, override: int | None) -> Snapshot:
    """The session as it would be with this override in force, or with none."""
    model_window = snapshot.model_window
    return msgspec.structs.replace(
        snapshot,
        window=override or model_window,
        line=compaction_line(
            snapshot.policy or assumed_policy(snapshot.log_format), model_window, override, snapshot.max_tokens
        ),
    )


def window_warnings(snapshot: Snapshot, override: int | None) -> list[WindowWarning]:
    """A window is the user's choice, so these warn and never clamp."""
    preview, warnings = with_window(snapshot, override), []
    if override and snapshot.model_window and override > snapshot.model_window:
        text = tr(
            "Above the model's {size}: the provider may reject requests before DSH compacts.",
            size=short_size(snapshot.model_window),
        )
        warnings.append(WindowWarning("above_model", text))
    if preview.line is None:
        return warnings
    if (snapshot.used or 0) >= preview.line:
        text = tr("Below present use: DSH will compact at the next message.")
        warnings.append(WindowWarning("below_use", text))
    fixed = snapshot.breakdown.system + snapshot.breakdown.tools
    if override and (preview.line - fixed < preview.line * _WORKING_SHARE or override <= 16_000):
        text = tr("The system prompt and tools leave little room: DSH will compact on almost every step.")
        warnings.append(WindowWarning("too_small", text))
    return warnings
