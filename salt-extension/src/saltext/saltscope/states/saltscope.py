"""Mark the milestones of an orchestration."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

from saltext.saltscope.announcements import fire
from saltext.saltscope.scope import current

__opts__: dict[str, Any]
__low__: Mapping[str, Any]

log = logging.getLogger(__name__)

_DEFAULT_PREFIX = "saltscope/{orchestration}"


def milestone(
    name: str, message: str | None = None, node: str | None = None, prefix: str | None = None
) -> dict[str, Any]:
    """
    Fire the event ``<prefix>/<jid>/<name>`` on the master's bus. This state changes nothing, and never fails.

    message
        A description of the milestone. Defaults to the name.

    node
        The minion that the milestone applies to.

    prefix
        By default the master's ``saltscope_milestone_prefix``, or else ``saltscope/{orchestration}``.
        ``{orchestration}`` is the run's SLS name, and ``{path}`` is that name with dots replaced by slashes.

    .. code-block:: yaml

        drained:
          saltscope.milestone:
            - message: All pods have left
            - node: web1
    """
    ret = {"name": name, "result": True, "changes": {}}
    try:
        return {**ret, "comment": _fire_milestone(name, message, node, prefix)}
    except Exception as error:
        log.warning("Saltscope error in firing a milestone; the run continues", exc_info=True)
        return {**ret, "comment": "The milestone was not fired", "warnings": [f"Saltscope failed: {error!r}"]}


def _fire_milestone(name: str, message: str | None, node: str | None, prefix: str | None) -> str:
    scope = current()
    if scope:
        orchestration, jid = scope.run.name, scope.run.jid
    else:
        orchestration, jid = __low__.get("__sls__", ""), __low__.get("__orchestration_jid__", "")
    if not jid:
        return "The milestone was not fired, because this is not an orchestration"
    if __opts__.get("test"):
        return "The milestone would be fired"
    start = str(prefix or __opts__.get("saltscope_milestone_prefix") or _DEFAULT_PREFIX).rstrip("/")
    start = start.replace("{orchestration}", orchestration).replace("{path}", orchestration.replace(".", "/"))
    data = {
        "saltscope": "milestone",
        "message": str(name if message is None else message),
        "node": None if node is None else str(node),
    }
    fire(__opts__, f"{start}/{jid}/{name}", data)
    return "The milestone was fired"
