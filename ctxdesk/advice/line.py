"""The compaction line: the token count at which DSH compacts a session."""

import math

import msgspec

_HEADROOM = 65_536


class Policy(msgspec.Struct, frozen=True, rename="camel"):
    """A host's compaction settings for one model. `headroom_tokens` is None on DSH 0.1, which keeps none."""

    auto: bool = True
    threshold_ratio: float = 0.8
    headroom_tokens: int | None = None


def assumed_policy(log_format: int) -> Policy:
    """DSH's defaults, for the version that writes this log format."""
    return Policy(headroom_tokens=_HEADROOM if log_format >= 4 else None)


def compaction_line(
    policy: Policy, model_window: int | None, override: int | None, max_tokens: int | None
) -> int | None:
    """None where DSH will not compact by itself, or where the window is unknown."""
    if not policy.auto:
        return None
    window = max(model_window or 0, override or 0)
    line = math.floor(window * policy.threshold_ratio)
    if policy.headroom_tokens is not None:
        line = min(line, window - (max_tokens or 0) - policy.headroom_tokens)
    if override is None:
        return line if line > 0 else None
    scaled = math.floor(override * policy.threshold_ratio)
    return min(scaled, line) if line > 0 and model_window else scaled
