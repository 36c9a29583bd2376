import socket
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest

from saltext.saltscope.bus import read_events

RECORDING = Path(__file__).parents[2] / "test/recordings/extension/batch.bus"


def reading(chunks):
    chunks = iter(chunks)

    def recv(size):
        chunk = next(chunks, b"")
        if chunk is None:
            raise socket.timeout
        return chunk

    return list(read_events(SimpleNamespace(recv=recv)))


@pytest.fixture
def bodies():
    with RECORDING.open("rb") as file:
        return [frame[b"body"] for frame in msgpack.Unpacker(file, raw=True)]


@pytest.mark.parametrize("size", [1, 3, 1000, 1 << 20])
@pytest.mark.parametrize("prefixed", [False, True])
def test_events_come_out_whole_in_either_framing_wherever_the_stream_is_cut(bodies, prefixed, size):
    frames = [msgpack.packb({"head": {}, "body": body}) for body in bodies]
    stream = b"".join(len(frame).to_bytes(4, "big") + frame if prefixed else frame for frame in frames)
    assert len(bodies) > 30
    assert reading(stream[at : at + size] for at in range(0, len(stream), size)) == bodies


def test_a_quiet_moment_gives_a_heartbeat_even_within_a_frame(bodies):
    frame = msgpack.packb({"head": {}, "body": bodies[0]})
    assert reading([None, frame[:20], None, frame[20:]]) == [b"", b"", bodies[0]]
