"""Stops one run's module cleanup from breaking another run's import.

After each step, Salt removes all modules of a loader's type from `sys.modules`. If another reactor thread is importing
one at that moment, the import fails, and so does its run. The delay of firing an event makes this race far likelier.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Generator
from typing import Any

import salt.loader.lazy

from .wrapping import Call, install

_lock = threading.RLock()
#: The module type, such as `utils`, of each import in progress.
_importing: dict[int, str] = {}


def guard_imports() -> None:
    """Install the hooks, if this Salt version has `clean_modules`."""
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
        # Skipping is safe: cleanup only frees memory, and the next one catches up. Waiting could stall a deployment.
        call.skip = call.args[0].tag in _importing.values()
        yield


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _importing.clear()


os.register_at_fork(after_in_child=_forget_other_threads)
