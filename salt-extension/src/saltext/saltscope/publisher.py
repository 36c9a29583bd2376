"""Publishes events on ZeroMQ, numbered and encrypted, to the clients whose keys are accepted."""

from __future__ import annotations

import logging
import os
import struct
from dataclasses import dataclass

import zmq
from zmq.auth.thread import ThreadAuthenticator

from .keys import KeyFolder

log = logging.getLogger(__name__)

_DOMAIN = "saltscope"


@dataclass
class _KeyChecker:
    """Reads the key files on each handshake, so that a new key needs no restart."""

    keys: KeyFolder

    def callback(self, domain: str, key: bytes) -> bool:
        try:
            if self.keys.accepts(key):
                return True
            log.warning("Saltscope refused a ZeroMQ client with the key %s", key.decode())
        except OSError as error:
            log.warning("Saltscope refused a ZeroMQ client, because it cannot read the keys: %s", error)
        return False


class Publisher:
    """A PUB socket. It never blocks: a client that is `queue` events behind misses the next ones."""

    def __init__(self, keys: KeyFolder, interface: str, port: int, queue: int) -> None:
        """Listen, or raise `OSError`, `ValueError` or `zmq.ZMQError`."""
        public, secret = keys.server_pair()
        self._stream = os.urandom(8)
        self._sequence = 0
        self._context = zmq.Context()
        # Start this before binding: without an authenticator, ZeroMQ accepts every key.
        self._authenticator = ThreadAuthenticator(self._context)
        self._authenticator.start()
        self._socket = self._context.socket(zmq.PUB)
        try:
            self._authenticator.configure_curve_callback(_DOMAIN, _KeyChecker(keys))
            self._socket.linger = 0
            self._socket.sndhwm = queue
            self._socket.tcp_keepalive = 1
            self._socket.tcp_keepalive_idle = 60
            # A client only ever sends its handshake and its subscription.
            self._socket.maxmsgsize = 4096
            self._socket.ipv6 = ":" in interface
            self._socket.zap_domain = _DOMAIN.encode()
            self._socket.curve_publickey = public
            self._socket.curve_secretkey = secret
            self._socket.curve_server = True
            self._socket.bind(f"tcp://[{interface}]:{port}" if ":" in interface else f"tcp://{interface}:{port}")
        except BaseException:
            self.close()
            raise

    @property
    def endpoint(self) -> str:
        """The address that the socket is bound to."""
        return self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def publish(self, event: bytes) -> None:
        """Send an event with the next sequence number. An empty event is a heartbeat, and repeats the last number."""
        if not self._authenticator.is_alive():
            raise RuntimeError("the ZeroMQ authentication thread has stopped")
        if event:
            self._sequence += 1
        self._socket.send_multipart([self._stream + struct.pack(">Q", self._sequence), event])

    def close(self) -> None:
        """Stop listening."""
        self._socket.close()
        self._authenticator.stop()
        self._context.term()
