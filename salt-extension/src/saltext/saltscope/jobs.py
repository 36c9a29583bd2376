"""Hooks on Salt's clients, which pass a step's metadata to the jobs that it starts, and announce their jids."""

from __future__ import annotations

import dataclasses
from collections.abc import Generator
from typing import Any

import salt.client
import salt.client.mixins
import salt.utils.event
import salt.utils.jid

from .announcements import announce_job
from .metadata import Metadata
from .scope import Run, Scope, current, entered, run_name
from .wrapping import Call, around, install

#: The names of this extension's runner.
OWN_RUNNERS = ("saltscope.orchestrate", "saltscope.orch")
_STOCK_RUNNERS = ("state.orchestrate", "state.orch", "state.sls")

#: The metadata of the runner and wheel jobs of this process that have not returned yet, by jid.
_labels: dict[str, Metadata] = {}


def follow_jobs() -> None:
    """Install the hooks."""
    install(salt.client.LocalClient, "pub", _publish_minion_job)
    install(salt.client.mixins.SyncClientMixin, "low", _call_master_job)
    install(salt.utils.event.NamespacedEvent, "fire_event", _label_event)


def label(jid: str, metadata: Metadata) -> None:
    """Add metadata to the `new` and `ret` events of a runner or wheel job, as a minion does to its return."""
    if metadata:
        _labels[jid] = metadata


def _label_event(call: Call) -> Generator[None, Any, None]:
    data, suffix = call.argument(1, "data"), call.argument(2, "tag")
    if suffix in ("new", "ret") and data.get("jid") in _labels:
        metadata = _labels.pop(data["jid"]) if suffix == "ret" else _labels[data["jid"]]
        # A copy, because Salt returns the same map to the caller.
        call.args, call.kwargs = (call.args[0], {**data, "metadata": metadata}, suffix), {}
        yield


def _publish_minion_job(call: Call) -> Generator[None, Any, None]:
    """Runs for every publish. Hooking `saltutil.cmd` would not work: a batch drops its kwargs and hides its jids."""
    scope, function = current(), call.argument(2, "fun")
    if scope is None or function == "saltutil.find_job":
        return
    if scope.attempt and scope.attempt.probe == function:
        scope.attempt.probe = None
        return
    own = call.kwargs.get("metadata") or {}
    if scope.metadata and isinstance(own, dict):
        call.kwargs["metadata"] = {**scope.metadata, **own}
    published = yield
    # The master creates no job if the target matches no minion, unless it has syndics.
    if published and published.get("jid") and (published.get("minions") or scope.run.opts.get("order_masters")):
        announce_job(scope, published["jid"])


def _call_master_job(call: Call) -> Generator[None, Any, None]:
    scope = current()
    if scope is None:
        return
    client, function, low = call.args[0], call.argument(1, "fun"), call.argument(2, "low")
    # Choose the jid here. Otherwise Salt generates one internally, too late to announce it.
    jid = low.setdefault("__jid__", salt.utils.jid.gen_jid(client.opts))
    label(jid, scope.metadata)
    announce_job(scope, jid)
    if client.client == "runner" and function in _STOCK_RUNNERS:
        mods = (low.get("arg") or [low.get("kwarg", low).get("mods")])[0]
        inner = Scope(Run(jid, run_name(mods), scope.metadata, scope.run.opts), scope.metadata)
    else:
        inner = dataclasses.replace(scope, via=jid)
    with entered(inner):
        yield


def carry_scope_into_threads(parallel_runners: Any) -> None:
    """Run the threads of `salt.parallel_runners` in their step's scope. Threads do not inherit context variables."""
    module = parallel_runners.__globals__
    parallel_map = module.get("_parallel_map")
    if parallel_map and parallel_map.__module__ == module["__name__"]:
        module["_parallel_map"] = around(parallel_map, _map_in_scope)


def _map_in_scope(call: Call) -> Generator[None, Any, None]:
    scope = current()
    if scope is None:
        return

    def run_in_scope(_: Call) -> Generator[None, Any, None]:
        with entered(scope):
            yield

    call.args = (around(call.args[0], run_in_scope), *call.args[1:])
    yield
