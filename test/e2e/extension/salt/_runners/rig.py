"""Runners for the tests of the extension."""

import inspect
import pathlib

import salt.utils.event


def flood(count, size):
    """Fire `count` events of about `size` bytes."""
    with salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"], listen=False) as bus:
        for number in range(count):
            bus.fire_event({"padding": "x" * size}, f"flood/{number}")


def parameters(*names):
    """The parameters of runners, each with its default."""
    signatures = [inspect.signature(__salt__[name]).parameters.values() for name in names]
    return [[[each.name, repr(each.default)] for each in signature] for signature in signatures]


def own_metadata(metadata):
    """A runner to which `metadata` means something else."""
    return metadata


def held_orchestrate(mods, metadata, pillar):
    """`saltscope.orchestrate`, once the gate that the pillar names as `before` opens."""
    pathlib.Path(pillar["before"]).read_bytes()
    return __salt__["saltscope.orchestrate"](mods, metadata=metadata, pillar=pillar)
