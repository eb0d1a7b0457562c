"""Run something slow off the UI thread."""

import contextlib
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from ctxdesk.errors import CtxdeskError

_Result = TypeVar("_Result")


class Background(QObject):
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._finished.connect(self._deliver)

    def run(
        self, work: Callable[[], _Result], done: Callable[[_Result], object], failed: Callable[[str], object]
    ) -> None:
        """`done` or `failed` is called on the UI thread."""

        def task() -> None:
            call: Callable[[], object]
            try:
                call = partial(done, work())
            except CtxdeskError as error:
                call = partial(failed, str(error))
            except Exception as error:  # Otherwise the card would wait for ever.
                traceback.print_exc()
                call = partial(failed, repr(error))
            # Whoever asked may have been deleted meanwhile.
            with contextlib.suppress(RuntimeError):
                self._finished.emit(call)

        threading.Thread(target=task, name="action", daemon=True).start()

    def _deliver(self, call: Callable[[], object]) -> None:
        call()
