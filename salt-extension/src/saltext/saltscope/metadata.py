"""What may be a job's metadata, and how a step's adds to its run's."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

Metadata = dict[str, Any]

#: Metadata travels in every publish and every minion's return.
MAX_BYTES = 4096


class BadMetadata(ValueError):
    """Metadata that is refused. The message says whose it is and why."""


def extend(inherited: Metadata, added: object, whose: str) -> tuple[Metadata, Metadata]:
    """Return `added` as plain data, and its merge over `inherited`. Raises `BadMetadata`."""
    if added is None:
        return {}, inherited
    if not isinstance(added, Mapping):
        raise BadMetadata(f"The metadata of {whose} must be a map, such as {{foo: bar}}, not {type(added).__name__}")
    try:
        own: Metadata = json.loads(json.dumps(added, allow_nan=False))
        merged = _merge(inherited, own)
        size = len(json.dumps(merged, separators=(",", ":"), ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise BadMetadata(f"The metadata of {whose} must hold only what JSON can: {error}") from error
    if size > MAX_BYTES:
        counted = ", with what it inherits," if inherited else ""
        raise BadMetadata(f"The metadata of {whose}{counted} is {size} bytes as JSON, over the limit of {MAX_BYTES}")
    return own, merged


def _merge(far: Metadata, near: Metadata) -> Metadata:
    merged = {**far, **near}
    for key in far.keys() & near.keys():
        if isinstance(far[key], dict) and isinstance(near[key], dict):
            merged[key] = _merge(far[key], near[key])
    return merged
