"""Expose the run's metadata and jid to an orchestration's templates."""

from __future__ import annotations

import copy
from typing import Any

import salt.utils.data

from saltext.saltscope.scope import current


def metadata(key: str | None = None, default: Any = None) -> Any:
    """
    Return the run's metadata, or the value of one key, with colons between nested keys as in ``pillar.get``.
    It is empty outside of ``saltscope.orchestrate``.

    .. code-block:: jinja

        {{ salt['saltscope.metadata']('release', 'unknown') }}
    """
    scope = current()
    whole = copy.deepcopy(scope.metadata) if scope else {}
    return whole if key is None else salt.utils.data.traverse_dict_and_list(whole, key, default)


def jid() -> str | None:
    """
    Return the run's jid. A nested run has its own. It is ``None`` outside of ``saltscope.orchestrate``.

    .. code-block:: jinja

        {{ salt['saltscope.jid']() }}
    """
    scope = current()
    return scope.run.jid if scope else None
