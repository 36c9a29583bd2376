"""Runs our code around Salt's, in such a way that a fault in ours changes nothing that Salt does."""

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
    """A call of a function of Salt's. A hook may change its arguments."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    #: What to return in place of a `Refusal` from further down.
    answer: Any = None
    #: Set by a hook before its `yield`, this leaves the function out, and its caller gets `None`.
    left_out: bool = False

    def argument(self, position: int, name: str) -> Any:
        """An argument, however it was passed."""
        return self.args[position] if position < len(self.args) else self.kwargs.get(name)


#: A generator. Salt's function runs at its `yield`, which gives the result or raises what the function raised.
#: One that returns without yielding has no interest in this call.
Hook = Callable[[Call], Generator[None, Any, None]]


class Refusal(Exception):
    """Raised by a hook before its `yield`, this reaches the caller, and Salt's function does not run."""


@contextmanager
def harmless(what: str) -> Iterator[None]:
    """Log a fault in the block, and go on."""
    try:
        yield
    except Refusal:
        raise
    except Exception:
        log.warning("Saltscope failed in %s; the run goes on", what, exc_info=True)


def around(function: Callable[..., Any], hook: Hook) -> Callable[..., Any]:
    """Wrap a function. Unless left out, it runs once a call, and its caller gets what it returns or raises."""

    def hooked(*args: Any, **kwargs: Any) -> Any:
        call = Call(args, kwargs)
        paused = None
        with harmless(hook.__name__):
            hooking = hook(call)
            if next(hooking, True) is None:
                paused = hooking
        if paused is None:
            return function(*call.args, **call.kwargs)
        try:
            result = None if call.left_out else function(*call.args, **call.kwargs)
        except BaseException as error:
            with harmless(hook.__name__):
                _resume(paused.throw, error)
            if isinstance(error, Refusal) and call.answer is not None:
                return call.answer
            raise
        with harmless(hook.__name__):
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
    with _installing, harmless(f"wrapping {owner.__name__}.{name}"):
        method = inspect.getattr_static(owner, name)
        is_class_method = isinstance(method, classmethod)
        function = method.__func__ if is_class_method else method
        if getattr(function, "saltscope_hook", None) is hook:
            return
        hooked = functools.wraps(function)(around(function, hook))
        vars(hooked)["saltscope_hook"] = hook
        setattr(owner, name, classmethod(hooked) if is_class_method else hooked)
