"""Wraps Salt's functions with hooks, so that an error in a hook never changes what Salt does."""

from __future__ import annotations

import functools
import inspect
import logging
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

log = logging.getLogger(__name__)
_installing = threading.Lock()


@dataclass
class Call:
    """A call to a wrapped Salt function. A hook may change its arguments."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    #: The value to return if the wrapped function raises `AbortCall`.
    abort_result: Any = None
    #: If a hook sets this before its `yield`, the function is skipped and its caller gets `None`.
    skip: bool = False

    def argument(self, position: int, name: str) -> Any:
        """An argument, however it was passed."""
        return self.args[position] if position < len(self.args) else self.kwargs.get(name)


#: A generator. Salt's function runs at its `yield`, which gives the result or raises what the function raised.
#: A hook that returns without yielding ignores the call.
Hook = Callable[[Call], Generator[None, Any, None]]


class AbortCall(Exception):
    """If a hook raises this before its `yield`, Salt's function does not run, and the exception reaches the caller."""


@contextmanager
def log_errors(what: str) -> Iterator[None]:
    """Log and suppress any exception in the block, except `AbortCall`."""
    try:
        yield
    except AbortCall:
        raise
    except Exception:
        log.warning("Saltscope error in %s; the run continues", what, exc_info=True)


def around(function: Callable[..., Any], hook: Hook) -> Callable[..., Any]:
    """Wrap a function. Unless skipped, it runs once per call, and its result or exception reaches the caller."""

    def hooked(*args: Any, **kwargs: Any) -> Any:
        call = Call(args, kwargs)
        paused = None
        with log_errors(hook.__name__):
            hooking = hook(call)
            if next(hooking, True) is None:
                paused = hooking
        if paused is None:
            return function(*call.args, **call.kwargs)
        try:
            result = None if call.skip else function(*call.args, **call.kwargs)
        except BaseException as error:
            with log_errors(hook.__name__):
                _resume(paused.throw, error)
            if isinstance(error, AbortCall) and call.abort_result is not None:
                return call.abort_result
            raise
        with log_errors(hook.__name__):
            _resume(paused.send, result)
        return result

    return hooked


def _resume(resume: Callable[[Any], None], outcome: Any) -> None:
    try:
        resume(outcome)
    except StopIteration:
        pass
    except BaseException as error:
        if error is not outcome:
            raise


def install(owner: type, name: str, hook: Hook) -> None:
    """Wrap a method for the rest of this process, once. A class method's hook gets the class first."""
    with _installing, log_errors(f"wrapping {owner.__name__}.{name}"):
        method = inspect.getattr_static(owner, name)
        is_class_method = isinstance(method, classmethod)
        function = method.__func__ if is_class_method else method
        if getattr(function, "saltscope_hook", None) is hook:
            return
        hooked = functools.wraps(function)(around(function, hook))
        vars(hooked)["saltscope_hook"] = hook
        setattr(owner, name, classmethod(hooked) if is_class_method else hooked)
