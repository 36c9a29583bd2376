"""Fires the events `salt/run/<jid>/saltscope/<plan|start|job|end>`. The `announce_*` functions never raise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import salt.utils.event
import salt.utils.minions

from . import plan
from .scope import Run, Scope
from .wrapping import log_errors

MAX_COMMENT_LENGTH = 16_384


def fire(opts: Mapping[str, Any], tag: str, data: dict[str, Any]) -> None:
    """Fire an event on the master's bus, or raise."""
    # Connect each time, because a cached connection would be shared by Salt's forks and threads.
    with salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=False) as bus:
        if not bus.fire_event(data, tag):
            raise ConnectionError("cannot reach the master's event bus")


def _announce(run: Run, what: str, data: dict[str, Any]) -> None:
    fire(run.opts, f"salt/run/{run.jid}/saltscope/{what}", data)


def announce_plan(run: Run, chunks: Sequence[plan.Chunk]) -> None:
    """Fire `plan`, which lists the run's steps."""
    matched: dict[str, list[str]] = {}

    def minions_of(target: Any, target_type: str) -> list[str]:
        key = repr((target, target_type))
        if key not in matched:
            matched[key] = []
            with log_errors("matching a target"):
                found = salt.utils.minions.CkMinions(run.opts).check_minions(target, target_type)
                matched[key] = sorted(found["minions"])
        return matched[key]

    with log_errors("announcing the plan"):
        data: dict[str, Any] = {"steps": plan.describe(chunks, minions_of), "metadata": run.metadata}
        # Not under the key `traceparent`, which Salt 3008 overwrites when its own tracing is on.
        if run.parent_span:
            data["parent_span"] = run.parent_span
        _announce(run, "plan", data)


def announce_start(run: Run, step: str) -> None:
    """Fire `start` for an attempt at a step."""
    with log_errors("announcing a step"):
        added, _ = run.step_metadata.get(step, ({}, {}))
        _announce(run, "start", {"step": step, "metadata": added})


def announce_job(scope: Scope, jid: str) -> None:
    """Fire `job` for a job that the current step started."""
    with log_errors("announcing a job"):
        # Salt 3008 publishes every slice of a batch under one jid.
        if scope.attempt is None or jid in scope.attempt.jobs:
            return
        scope.attempt.jobs.add(jid)
        data = {"step": scope.attempt.step, "job": jid, "metadata": scope.metadata}
        _announce(scope.run, "job", {**data, "via": scope.via} if scope.via else data)


def announce_end(run: Run, step: str, row: Mapping[str, Any]) -> None:
    """Fire `end`, given the step's entry in the final return."""
    with log_errors("announcing a step's end"):
        run.ended.add(step)
        data = {"step": step, "result": row.get("result"), "changed": bool(row.get("changes"))}
        if row.get("result") is False or row.get("__state_ran__") is False:
            comment = row.get("comment") or ""
            text = "\n".join(map(str, comment)) if isinstance(comment, list) else str(comment)
            data["comment"] = text[:MAX_COMMENT_LENGTH]
        _announce(run, "end", data)
