"""An orchestration's plan, read from the chunks that Salt compiled: one chunk is one step."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import translate
from typing import Any

Chunk = Mapping[str, Any]

# Salt has already converted each `_in` requisite to its direct form.
_CONDITIONS = ("onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any")
_REQUISITES = ("require", "require_any", "watch", "watch_any", *_CONDITIONS)

#: Salt truncates events over `max_event_size` (1 MiB by default). Cap the minion lists, so that the steps fit.
MAX_MINION_BYTES = 512 * 1024


def step_key(chunk: Chunk) -> str:
    """Salt's key for a step in the final return."""
    # For a `watch`, Salt calls the step again as `mod_watch`, and stores the result under the first key.
    function = chunk["sfun"] if "__reqs__" in chunk else chunk["fun"]
    return "_|-".join(str(part) for part in (chunk["state"], chunk["__id__"], chunk["name"], function))


def describe(chunks: Sequence[Chunk], minions_of: Callable[[Any, str], list[str]]) -> list[dict[str, Any]]:
    """The steps in the order of execution. `minions_of` takes a target and its type."""
    by_key = {step_key(chunk): chunk for chunk in chunks}
    requires = {key: list(_requisite_steps(chunk, _REQUISITES, by_key)) for key, chunk in by_key.items()}
    for key, chunk in by_key.items():
        # A `prereq` runs before the step that it names.
        for later in _requisite_steps(chunk, ["prereq"], by_key):
            requires[later].append(key)

    steps = []
    bytes_left = MAX_MINION_BYTES
    for key in _execution_order(requires):
        chunk = by_key[key]
        step: dict[str, Any] = {"step": key, "requires": list(dict.fromkeys(requires[key]))}
        step["conditional"] = any(chunk.get(condition) for condition in _CONDITIONS)
        if chunk["state"] == "salt" and chunk["fun"] in ("state", "function") and "tgt" in chunk:
            step["tgt"] = chunk["tgt"]
            if bytes_left > 0 and not chunk.get("ssh"):
                minions = minions_of(chunk["tgt"], chunk.get("tgt_type", "glob"))
                bytes_left -= sum(len(minion) + 2 for minion in minions)
                step["minions"] = minions if bytes_left >= 0 else []
        elif chunk["state"] == "salt" and chunk["fun"] == "runner" and chunk.get("pillar"):
            step["pillar_minions"] = dict(_minions_in(chunk["pillar"], minions_of("*", "glob")))
        steps.append(step)
    return steps


def _minions_in(pillar: object, minions: Sequence[str], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The dotted keys in a pillar whose value is a minion's ID. Any other value may be a secret."""
    for key, value in pillar.items() if isinstance(pillar, Mapping) else ():
        if isinstance(value, str) and value in minions:
            yield f"{prefix}{key}", value
        yield from _minions_in(value, minions, f"{prefix}{key}.")


def _requisite_steps(chunk: Chunk, kinds: Sequence[str], by_key: Mapping[str, Chunk]) -> Iterator[str]:
    """The steps that a chunk's requisites name: by ID, by name or by SLS, with wildcards."""
    for requisite in (each for kind in kinds for each in chunk.get(kind) or ()):
        module, pattern = next(iter(requisite.items())) if isinstance(requisite, Mapping) else ("id", requisite)
        module = module.partition(".")[0]
        matches = re.compile(f"{re.escape(str(pattern))}\\Z|{translate(str(pattern))}").match
        for key, other in by_key.items():
            if module == "sls":
                names = [other.get("__sls__"), *other.get("__sls_included_from__", ())]
            else:
                names = [other["__id__"], other["name"]] if module in ("id", other["state"]) else []
            if other is not chunk and any(matches(str(name)) for name in names):
                yield key


def _execution_order(requires: Mapping[str, list[str]]) -> Iterator[str]:
    """Salt's execution order: steps as listed, with each step's requisites before it."""
    seen: set[str] = set()
    path: list[tuple[str | None, Iterator[str]]] = [(None, iter(requires))]
    while path:
        ahead = next((key for key in path[-1][1] if key not in seen), None)
        if ahead is not None:
            seen.add(ahead)
            path.append((ahead, iter(requires[ahead])))
        elif (ready := path.pop()[0]) is not None:
            yield ready
