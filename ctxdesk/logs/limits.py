"""What ctxdesk agrees to read. Each limit lies far above real use; docs/logs.md lists them."""

from ctxdesk.errors import CtxdeskError

MB = 1_000_000
NEWEST_FORMAT = 4
MAX_LINE = 64 * MB
MAX_FRAME = 128 * MB
# Real logs expand 3 to 10 times and spend dozens of bytes on a line. The allowances cover repetitive results.
MAX_EXPANSION = 100
EXPANSION_ALLOWANCE = 256 * MB
LINE_ALLOWANCE = 200_000
# The decoder's true limit is the interpreter's recursion limit; this depth is always within it.
SAFE_NESTING = 500


class LogError(CtxdeskError):
    """A log that cannot be read: corrupt, too new or past a limit."""
