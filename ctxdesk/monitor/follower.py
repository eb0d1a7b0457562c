"""Keep one session's Fold in step with its log."""

from collections.abc import Iterator

from ctxdesk.logs.find import LogFile
from ctxdesk.logs.reader import Cursor, ends_as_before, is_as_before, read_events
from ctxdesk.monitor.checkpoints import Checkpoint, Checkpoints
from ctxdesk.session.fold import Fold
from ctxdesk.session.history import History

# Reading less than this again costs no more than loading a checkpoint.
_WORTH_SAVING = 32_000
_SAVE_EVERY = 4_000_000


class Follower:
    def __init__(self, checkpoints: Checkpoints | None, *, with_history: bool = False) -> None:
        self.fold: Fold | None = None
        self.with_history = with_history
        self._checkpoints = checkpoints
        self._log: LogFile | None = None
        self._cursor = Cursor()
        self._saved_at = 0
        self._verified = True

    def catch_up(self, log: LogFile) -> Iterator[None]:
        """Read what is new, pausing after each batch. If it raises or is abandoned, drop the follower."""
        if self._log is None:
            self._resume(log)
        elif not self._continues(log, self._log):
            self.fold, self._cursor, self._saved_at = None, Cursor(), 0
        if self._cursor.offset < log.size or self.fold is None:
            for events in read_events(log, self._cursor):
                if self.fold is None:
                    assert self._cursor.header
                    self.fold = Fold.start(self._cursor.header)
                    self.fold.history = History() if self.with_history else None
                self.fold.apply(events)
                yield
        first, self._log = self._log is None, log
        if first or self._progress() - self._saved_at >= _SAVE_EVERY:
            self.save()

    def _continues(self, log: LogFile, before: LogFile) -> bool:
        if log.name != before.name:
            return False
        if log.inode == before.inode and log.size > before.size:
            self._verified = False
            return ends_as_before(log, self._cursor)
        return log == before or is_as_before(log, self._cursor)

    def _resume(self, log: LogFile) -> None:
        # A checkpoint has no history, and anything may have happened to the log while nobody watched.
        saved = self._checkpoints.load(log) if self._checkpoints and not self.with_history else None
        untouched = saved is not None and saved.verified and saved.log == log
        if saved and (ends_as_before if untouched else is_as_before)(log, saved.cursor):
            self.fold, self._cursor = saved.fold, saved.cursor
            self._saved_at = self._progress() if untouched else 0

    def forget_history(self) -> None:
        self.with_history = False
        if self.fold:
            self.fold.history = None

    def _progress(self) -> int:
        return self._cursor.decoded or self._cursor.offset

    def save(self) -> None:
        if self._checkpoints and self._log and self.fold and self._progress() - self._saved_at >= _WORTH_SAVING:
            self._checkpoints.save(Checkpoint(self._log, self._cursor, self.fold, self._verified))
            self._saved_at = self._progress()
