"""Reads the master's event socket without decoding its events, so that they are forwarded byte for byte."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack

_TWO_KEY_MAP = b"\x82"
_LENGTH_BYTES = 4
_READ_BYTES = 256 * 1024


def connect(opts: Mapping[str, Any]) -> socket.socket:
    """Connect to the master's event bus. Raises `OSError`."""
    if opts.get("ipc_mode") == "tcp":
        return socket.create_connection(("127.0.0.1", int(opts["tcp_master_pub_port"])))
    bus = socket.socket(socket.AF_UNIX)
    try:
        bus.connect(os.path.join(opts["sock_dir"], "master_event_pub.ipc"))
    except OSError:
        bus.close()
        raise
    return bus


def read_events(bus: socket.socket) -> Iterator[bytes]:
    """Yield each event (tag, two newlines, msgpack) until the master disconnects, and empty bytes on a timeout."""
    frames = msgpack.Unpacker(raw=True, max_buffer_size=0)
    prefix_bytes = None
    to_skip = 0
    while True:
        try:
            chunk = bus.recv(_READ_BYTES)
        except socket.timeout:
            yield b""
            continue
        if not chunk:
            return
        if prefix_bytes is None:
            # Some Salt releases prefix each frame with its length. A length never starts with a frame's first byte.
            prefix_bytes = to_skip = 0 if chunk.startswith(_TWO_KEY_MAP) else _LENGTH_BYTES
        frames.feed(chunk)
        while True:
            if to_skip:
                to_skip -= len(frames.read_bytes(to_skip))
            frame = None if to_skip else next(frames, None)
            if frame is None:
                break
            to_skip = prefix_bytes
            yield frame[b"body"]
