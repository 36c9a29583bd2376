"""Changes the process of an orchestration from within its template."""

import sys
import threading

import salt.loader.context


def break_extension():
    """Make the extension's own functions raise."""

    def broken(*args, **kwargs):
        raise RuntimeError("broken on purpose")

    for name, module in list(sys.modules.items()):
        if name.startswith("saltext.saltscope."):
            for function in ("fire", "step_key", "describe", "extend", "label", "announce_job"):
                if hasattr(module, function):
                    setattr(module, function, broken)


def mend_parallel_runners():
    """Hand Salt's loader to new threads. Without it, `salt.parallel_runners` raises on every released Salt."""
    start = threading.Thread.start

    def start_with_loader(thread):
        loader, run = salt.loader.context.loader_ctxvar.get(None), thread.run
        if loader is not None:
            thread.run = lambda: (salt.loader.context.loader_ctxvar.set(loader), run())
        start(thread)

    threading.Thread.start = start_with_loader
