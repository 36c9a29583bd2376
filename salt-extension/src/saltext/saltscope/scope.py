"""Tracks the run and step that the current code belongs to.

The scope is a context variable, so nested runners and the processes forked for parallel steps inherit it, while runs
in different threads of a reactor stay separate.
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
    #: The master's configuration.
    opts: Mapping[str, Any]
    parent_span: str | None = None
    #: The `salt.state.State` that runs its steps. A step that runs states itself uses a different instance.
    executor: object = None
    planned: bool = False
    #: For each step: its own metadata, and that merged into the run's.
    step_metadata: dict[str, tuple[Metadata, Metadata]] = field(default_factory=dict)
    #: The steps that run in processes of their own.
    forked: set[str] = field(default_factory=set)
    ended: set[str] = field(default_factory=set)


@dataclass
class Attempt:
    """One attempt at a step."""

    step: str
    #: The function that Salt uses to probe the target of a batch or subset. `None` once it has been published.
    probe: str | None = None
    jobs: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Scope:
    """The current run and step."""

    run: Run
    #: What a job that starts here inherits.
    metadata: Metadata
    attempt: Attempt | None = None
    #: The jid of the step's runner or wheel job, while that job is executing.
    via: str | None = None


_current: ContextVar[Scope | None] = ContextVar("saltscope", default=None)


def current() -> Scope | None:
    """The scope of the caller, if it is within `saltscope.orchestrate`."""
    return _current.get()


@contextmanager
def entered(scope: Scope) -> Iterator[None]:
    """Set the current scope for a `with` block."""
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)


def run_name(mods: object) -> str:
    """The name of an orchestration, from the `mods` of its runner."""
    return ",".join(map(str, mods)) if isinstance(mods, (list, tuple)) else str(mods)
