"""Which run and step the code that is now executing belongs to.

A context variable holds that. It follows Salt into nested runners and into the processes that it forks for parallel
steps, and keeps apart the runs that a reactor has going in the threads of one process.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from .metadata import Metadata


@dataclass
class Run:
    """One orchestration, nested or not."""

    #: The jid of its runner job.
    jid: str
    #: The SLS that it was asked to run.
    name: str
    metadata: Metadata
    #: The master's settings.
    opts: Mapping[str, Any]
    parent_span: str | None = None
    #: The `salt.state.State` that runs its steps. A step may run states of its own, with another.
    executor: object = None
    planned: bool = False
    #: By step: what it adds to the metadata, and the merge.
    step_metadata: dict[str, tuple[Metadata, Metadata]] = field(default_factory=dict)
    #: The steps that run in processes of their own.
    forked: set[str] = field(default_factory=set)
    ended: set[str] = field(default_factory=set)


@dataclass
class Attempt:
    """One attempt at a step."""

    step: str
    #: The function with which Salt has yet to probe the target of a batch or subset.
    probe: str | None = None
    jobs: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Scope:
    """A place in a run."""

    run: Run
    #: What a job that starts here inherits.
    metadata: Metadata
    attempt: Attempt | None = None
    #: The jid of the step's runner or wheel job, inside of that.
    via: str | None = None


_current: ContextVar[Scope | None] = ContextVar("saltscope", default=None)


def current() -> Scope | None:
    """The scope of the caller, if it is within `saltscope.orchestrate`."""
    return _current.get()


@contextmanager
def entered(scope: Scope) -> Iterator[None]:
    """Make this the current scope for a block."""
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)


def run_name(mods: object) -> str:
    """The name of an orchestration, from the `mods` of its runner."""
    return ",".join(map(str, mods)) if isinstance(mods, (list, tuple)) else str(mods)
