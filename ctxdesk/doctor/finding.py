"""What a check has to say."""

from typing import Literal

import msgspec

Grade = Literal["ok", "note", "warning", "problem"]


class Finding(msgspec.Struct, frozen=True):
    """A warning is something that ctxdesk works without; a problem is something broken. Both have a `cure`."""

    grade: Grade
    text: str
    cure: str = ""
