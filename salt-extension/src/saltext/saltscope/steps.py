"""Hooks on `salt.state.State`, which track the steps of a run. They ignore all other state runs."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager
from typing import Any

import salt.loader
import salt.state

from .announcements import announce_end, announce_plan, announce_start
from .jobs import OWN_RUNNERS, carry_scope_into_threads
from .metadata import BadMetadata, extend
from .plan import Chunk, step_key
from .scope import Attempt, Run, Scope, current, entered
from .wrapping import AbortCall, Call, around, install, log_errors


def follow_steps() -> None:
    """Install the hooks."""
    state = salt.state.State
    install(state, "call_high", _adopt_executor)
    install(state, "call_chunks", _plan_steps)
    install(state, "call_chunk", _end_step)
    install(state, "call", _attempt_step)
    install(state, "call_parallel", _fork_step)
    install(state, "_call_parallel_target", _follow_parallel_step)


def _run_of(executor: object) -> Run | None:
    scope = current()
    return scope.run if scope and executor is not None and scope.run.executor is executor else None


def _adopt_executor(call: Call) -> Generator[None, Any, None]:
    scope = current()
    # States that a template runs while it renders have no orchestration jid.
    if scope and scope.run.executor is None and call.argument(2, "orchestration_jid") is not None:
        scope.run.executor = call.args[0]
        try:
            yield
        except AbortCall as abort:
            # This is how Salt returns the errors that it finds before any step runs.
            call.abort_result = list(abort.args)


def _plan_steps(call: Call) -> Generator[None, Any, None]:
    run = _run_of(call.args[0])
    if run is None:
        return
    # Salt calls this a second time for `listen` requisites.
    if not run.planned:
        run.planned = True
        chunks = call.argument(1, "chunks")
        _take_step_metadata(run, chunks)
        announce_plan(run, chunks)
    rows = yield
    # Any step that has not ended yet was disabled, or its process died.
    for step, row in rows.items():
        _announce_end_once(run, step, row)


def _take_step_metadata(run: Run, chunks: list[dict[str, Any]]) -> None:
    # For other state modules, `metadata` is an ordinary argument.
    given = [(chunk, chunk["metadata"]) for chunk in chunks if chunk["state"] == "salt" and "metadata" in chunk]
    # Remove the key before anything can fail. Otherwise Salt passes it to runners that do not accept it.
    for chunk, metadata in given:
        del chunk["metadata"]
        with log_errors("looking up a runner"):
            if _takes_metadata(run, chunk):
                chunk["metadata"] = metadata
    errors = []
    for chunk, metadata in given:
        try:
            run.step_metadata[step_key(chunk)] = extend(run.metadata, metadata, f"the step '{chunk['__id__']}'")
        except BadMetadata as error:
            # If another runner takes `metadata` as an argument, that runner validates it.
            if "metadata" not in chunk or chunk["name"] in OWN_RUNNERS:
                errors.append(str(error))
    if errors:
        raise AbortCall(*errors)


def _takes_metadata(run: Run, chunk: Chunk) -> bool:
    """Whether a step calls a function that accepts `metadata`, and so must still receive it as in stock Salt."""
    load = {"runner": salt.loader.runner, "wheel": salt.loader.wheels}.get(chunk["fun"])
    functions = load(dict(run.opts)) if load else {}
    if chunk["name"] not in functions:
        return False
    parameters = inspect.signature(functions[chunk["name"]]).parameters.values()
    return any(each.name == "metadata" or each.kind is each.VAR_KEYWORD for each in parameters)


def _end_step(call: Call) -> Generator[None, Any, None]:
    run = _run_of(call.args[0])
    if run is None:
        return
    step, rows = step_key(call.argument(1, "low")), call.argument(2, "running")
    yield
    if step in rows:
        _announce_end_once(run, step, rows[step])


def _announce_end_once(run: Run, step: str, row: object) -> None:
    if step in run.ended or not isinstance(row, Mapping):
        return
    # A parallel step announces its end from its own process. Salt gives this comment if that process died.
    if step not in run.forked or row.get("comment") == "Parallel cache failure":
        announce_end(run, step, row)


def _attempt(run: Run, low: Chunk) -> AbstractContextManager[None]:
    step = step_key(low)
    probe = None
    if low["state"] == "salt" and low["fun"] in ("state", "function"):
        probe = "test.ping" if low.get("batch") is not None else "sys.list_functions" if low.get("subset") else None
    _, metadata = run.step_metadata.get(step, ({}, run.metadata))
    return entered(Scope(run, metadata, Attempt(step, probe)))


def _attempt_step(call: Call) -> Generator[None, Any, None]:
    """Salt calls `State.call` from within itself for each retry."""
    executor, low = call.args[0], call.argument(1, "low")
    run = _run_of(executor)
    if run is None:
        return
    # A `prereq` tries the step in test mode first, and `mod_watch` is the second half of one attempt.
    if not (low.get("parallel") or low.get("__prereq__") or "__reqs__" in low):
        announce_start(run, step_key(low))
    if (low["state"], low["fun"]) == ("salt", "parallel_runners"):
        carry_scope_into_threads(executor.states["salt.parallel_runners"])
    with _attempt(run, low):
        yield


def _fork_step(call: Call) -> Generator[None, Any, None]:
    run = _run_of(call.args[0])
    if run is not None:
        yield
        run.forked.add(step_key(call.argument(2, "low")))


def _follow_parallel_step(call: Call) -> Generator[None, Any, None]:
    """Runs in the step's own process, where Salt calls the state function itself, once for each attempt."""
    executor, low = call.argument(1, "instance"), call.argument(5, "low")
    run = _run_of(executor)
    if run is None:
        return
    step = step_key(low)
    last: dict[str, Any] = {}

    def attempt_in_parallel(_: Call) -> Generator[None, Any, None]:
        announce_start(run, step)
        last.clear()
        try:
            with _attempt(run, low):
                last.update((yield))
        except Exception as error:
            last.update(result=False, comment=f"An exception occurred in this state: {error!r}")

    executor.states = _HookedStates(executor.states, lambda function: around(function, attempt_in_parallel))
    yield
    if last:
        announce_end(run, step, {**last, "comment": ""} if low.get("no_log") else last)


@dataclasses.dataclass
class _HookedStates:
    """A proxy for Salt's state loader, which wraps each function that it returns."""

    loader: Any
    wrap: Callable[[Callable[..., Any]], Callable[..., Any]]

    def __getitem__(self, name: str) -> Callable[..., Any]:
        return self.wrap(self.loader[name])

    def __contains__(self, name: str) -> bool:
        return name in self.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)
