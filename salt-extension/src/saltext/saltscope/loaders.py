"""Keeps one run's tidying up from breaking another's import.

After each step, Salt takes a loader's kind of modules out of `sys.modules`. If another of a reactor's threads is just
importing one, that import fails, and its run with it. The pause for an announcement makes the two meet far more often.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Generator
from typing import Any

import salt.loader.lazy

from .wrapping import Call, install

_lock = threading.RLock()
#: The kind of module, such as `utils`, for each import that is under way.
_importing: dict[int, str] = {}


def guard_imports() -> None:
    """Install the hooks, in a Salt that tidies up."""
    if hasattr(salt.loader.lazy.LazyLoader, "clean_modules"):
        install(salt.loader.lazy.LazyLoader, "_load_module", _import_module)
        install(salt.loader.lazy.LazyLoader, "clean_modules", _clean_modules)


def _import_module(call: Call) -> Generator[None, Any, None]:
    with _lock:
        _importing[id(call)] = call.args[0].tag
    try:
        yield
    finally:
        with _lock:
            _importing.pop(id(call), None)


def _clean_modules(call: Call) -> Generator[None, Any, None]:
    with _lock:
        # It only frees memory, and the next one frees this too. To wait instead could hold up a deployment.
        call.left_out = call.args[0].tag in _importing.values()
        yield


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _importing.clear()


os.register_at_fork(after_in_child=_forget_other_threads)
