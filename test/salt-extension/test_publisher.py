import stat
import struct
from contextlib import closing

import pytest
import zmq
import zmq.auth

from saltext.saltscope.keys import KeyFolder
from saltext.saltscope.publisher import Publisher


@pytest.fixture
def keys(tmp_path):
    keys = KeyFolder.of({"pki_dir": tmp_path})
    keys.add_client("first")
    return keys


@pytest.fixture
def publisher(keys):
    with closing(Publisher(keys, "127.0.0.1", 0, queue=10)) as publisher:
        yield publisher


@pytest.fixture
def subscribe(keys, publisher):
    """Connects with a pair of keys, and returns the socket, or None if the handshake fails."""
    context = zmq.Context()
    sockets = []

    def subscribe(pair):
        client = context.socket(zmq.SUB)
        client.rcvhwm = 1
        if pair:
            client.curve_serverkey = zmq.auth.load_certificate(keys.server_public)[0]
            client.curve_publickey, client.curve_secretkey = pair
        monitor = client.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        sockets.extend([client, monitor])
        client.subscribe(b"")
        client.connect(publisher.endpoint)
        for _ in range(3000):
            publisher.publish(b"")
            if client.poll(10):
                return client
            if monitor.poll(0):
                return None
        pytest.fail("the client was neither let in nor turned away")

    yield subscribe
    context.destroy(linger=0)


def pair_of(keys, name):
    return zmq.auth.load_certificate(keys.path / "clients" / f"{name}.key_secret")


def receive(client):
    assert client.poll(30_000)
    header, event = client.recv_multipart()
    return struct.unpack(">8xQ", header)[0], event


def test_events_are_numbered_and_a_heartbeat_repeats_the_last_number(keys, publisher, subscribe):
    client = subscribe(pair_of(keys, "first"))
    while client.poll(100):
        assert receive(client) == (0, b"")
    for event in (b"one", b"two", b""):
        publisher.publish(event)
    assert [receive(client) for _ in range(3)] == [(1, b"one"), (2, b"two"), (2, b"")]


@pytest.mark.parametrize("pair", [None, zmq.curve_keypair()], ids=["no key", "unknown key"])
def test_a_client_without_an_accepted_key_gets_nothing(subscribe, pair):
    assert subscribe(pair) is None


def test_keys_are_added_and_withdrawn_without_a_restart(keys, subscribe):
    keys.add_client("second")
    (keys.path / "clients/first.key").unlink()
    (keys.path / "clients/broken.key").write_text("not a certificate")
    assert subscribe(pair_of(keys, "second")) is not None
    assert subscribe(pair_of(keys, "first")) is None


def test_a_client_that_does_not_read_misses_events_and_blocks_nothing(keys, publisher, subscribe):
    client = subscribe(pair_of(keys, "first"))
    for _ in range(1000):
        publisher.publish(b"x" * 100_000)
    received, sequence, event = 0, 0, b""
    while event or sequence < 1000:
        publisher.publish(b"")
        if client.poll(10):
            sequence, event = receive(client)
            received += bool(event)
    assert 0 < received < 1000


def test_secret_keys_are_for_their_owner_alone(keys):
    assert [stat.S_IMODE(file.stat().st_mode) for file in keys.path.rglob("*.key_secret")] == [0o600, 0o600]


def test_no_key_is_ever_replaced(keys):
    before = keys.server_pair(), pair_of(keys, "first")
    keys.add_client("second")
    with pytest.raises(ValueError, match="already exists"):
        keys.add_client("first")
    assert (keys.server_pair(), pair_of(keys, "first")) == before


@pytest.mark.parametrize("name", ["", "../server", "a/b", ".hidden"])
def test_a_clients_name_is_a_plain_file_name(keys, name):
    with pytest.raises(ValueError, match="a client name"):
        keys.add_client(name)
