"""The tray and the card: the only code that imports Qt."""

import builtins
import importlib
import linecache

# For the sake of `from __feature__ import …`, which ctxdesk does not use, PySide replaces `__import__` with one that
# reads the source of every later module and keeps it.
_plain_import = builtins.__import__
importlib.import_module("PySide6.QtCore")
builtins.__import__ = _plain_import
linecache.clearcache()
