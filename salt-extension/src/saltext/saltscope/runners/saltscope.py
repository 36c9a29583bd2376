"""Run orchestrations with metadata, and generate keys for the ZeroMQ engine."""

from __future__ import annotations

import inspect
import logging
import re
from contextlib import ExitStack
from typing import Any

import salt.exceptions
import salt.utils.functools

from saltext.saltscope import __version__, keys
from saltext.saltscope.jobs import follow_jobs, label
from saltext.saltscope.loaders import guard_imports
from saltext.saltscope.metadata import BadMetadata, extend
from saltext.saltscope.scope import Run, Scope, current, entered, run_name
from saltext.saltscope.steps import follow_steps
from saltext.saltscope.wrapping import log_errors

__opts__: dict[str, Any]
__salt__: dict[str, Any]
__jid__: str

log = logging.getLogger(__name__)

_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")


def orchestrate(
    mods: str | list[str],
    saltenv: str | None = "base",
    test: bool | None = None,
    exclude: Any = None,
    pillar: dict[str, Any] | None = None,
    pillarenv: str | None = None,
    pillar_enc: str | None = None,
    orchestration_jid: str | None = None,
    metadata: dict[str, Any] | None = None,
    traceparent: str | None = None,
) -> Any:
    """
    Run ``state.orchestrate``, and announce its plan, steps and jobs on the bus.

    metadata
        A map, of up to 4096 bytes as JSON, that every job of the run inherits.

    traceparent
        A W3C trace context. The run joins that trace.

    CLI Example:

    .. code-block:: bash

        salt-run saltscope.orchestrate orch.deploy metadata='{foo: bar}'
    """
    with ExitStack() as stack:
        with log_errors("preparing a run"):
            jid = _own_jid()
            orchestration_jid = orchestration_jid or jid
            outer = current()
            try:
                _, merged = extend(outer.metadata if outer else {}, metadata, "the run")
            except BadMetadata as error:
                # Formatted like a render error, which every caller of `state.orchestrate` treats as a failure.
                return {"data": {__opts__["id"]: [str(error)]}, "outputter": "highstate", "retcode": 1}
            guard_imports()
            follow_steps()
            follow_jobs()
            label(jid, merged)
            run = Run(jid, run_name(mods), merged, dict(__opts__), _parent_span(traceparent))
            stack.enter_context(entered(Scope(run, merged)))
        return __salt__["state.orchestrate"](
            mods,
            saltenv=saltenv,
            test=test,
            exclude=exclude,
            pillar=pillar,
            pillarenv=pillarenv,
            pillar_enc=pillar_enc,
            orchestration_jid=orchestration_jid,
        )


orch = salt.utils.functools.alias_function(orchestrate, "orch")


def _own_jid() -> str:
    """The jid that Salt returned to the caller."""
    # A reactor's runner threads share `__jid__`, so two that start together may both see the later jid.
    # The `low` call that announced this job is on the stack, and has the correct one.
    frame = inspect.currentframe()
    while frame:
        if frame.f_code.co_name == "low" and frame.f_globals["__name__"] == "salt.client.mixins":
            return str(frame.f_locals.get("jid", __jid__))
        frame = frame.f_back
    return __jid__


def _parent_span(traceparent: object) -> str | None:
    # The W3C standard says to ignore an invalid value. CI systems set an empty one when tracing is off.
    found = _TRACEPARENT.match(str(traceparent).strip())
    if traceparent and not found:
        log.warning("Saltscope is ignoring the traceparent %r, which is not a W3C trace context", traceparent)
    return found.group() if found else None


def version() -> str:
    """
    Return the version of this extension.

    CLI Example:

    .. code-block:: bash

        salt-run saltscope.version
    """
    return __version__


def keygen(client: str = "exporter") -> dict[str, str]:
    """
    Generate and accept a key for a client of the ZeroMQ engine, and the engine's own key if it has none.
    Returns the paths of the two files that the client needs.

    CLI Example:

    .. code-block:: bash

        salt-run saltscope.keygen exporter
    """
    folder = keys.KeyFolder.of(__opts__)
    try:
        secret = folder.add_client(str(client))
    except (OSError, ValueError) as error:
        raise salt.exceptions.SaltRunnerError(f"Cannot generate the key: {error}") from None
    return {"zmq-server-key": str(folder.server_public), "zmq-key": str(secret)}
