"""Validates metadata, and merges a step's into its run's."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

Metadata = dict[str, Any]

#: Metadata is sent in every publish and every minion's return.
MAX_BYTES = 4096


class BadMetadata(ValueError):
    """Invalid metadata. The message names the run or step, and the problem."""


def extend(inherited: Metadata, added: object, owner: str) -> tuple[Metadata, Metadata]:
    """Return `added` as plain data, and the result of merging it into `inherited`. Raises `BadMetadata`."""
    if added is None:
        return {}, inherited
    if not isinstance(added, Mapping):
        raise BadMetadata(f"The metadata of {owner} must be a map, such as {{foo: bar}}, not {type(added).__name__}")
    try:
        own: Metadata = json.loads(json.dumps(added, allow_nan=False))
        merged = _merge(inherited, own)
        size = len(json.dumps(merged, separators=(",", ":"), ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise BadMetadata(f"The metadata of {owner} must be JSON-serializable: {error}") from error
    if size > MAX_BYTES:
        counted = ", including inherited keys," if inherited else ""
        raise BadMetadata(f"The metadata of {owner}{counted} is {size} bytes as JSON, over the limit of {MAX_BYTES}")
    return own, merged


def _merge(base: Metadata, override: Metadata) -> Metadata:
    merged = {**base, **override}
    for key in base.keys() & override.keys():
        if isinstance(base[key], dict) and isinstance(override[key], dict):
            merged[key] = _merge(base[key], override[key])
    return merged
