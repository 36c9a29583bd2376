"""The CURVE keys of the engine and its clients, as ZeroMQ's certificate files."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zmq
import zmq.auth

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KeyFolder:
    """Holds `server.key`, `server.key_secret`, and in `clients` a `<name>.key` for each accepted client."""

    path: Path

    @classmethod
    def of(cls, opts: Mapping[str, Any]) -> KeyFolder:
        """The key folder for this master configuration."""
        return cls(Path(opts.get("saltscope_key_dir") or Path(opts["pki_dir"], "saltscope")))

    @property
    def server_public(self) -> Path:
        """The engine's public key file, which clients need."""
        return self.path / "server.key"

    def server_pair(self) -> tuple[bytes, bytes]:
        """The engine's public and secret key. Raises `OSError` or `ValueError`."""
        file = self.path / "server.key_secret"
        public, secret = zmq.auth.load_certificate(file)
        if secret is None:
            raise ValueError(f"{file} contains no secret key")
        return public, secret

    def add_client(self, name: str) -> Path:
        """Generate and accept a client's key, and return its secret key file. Never overwrites a key."""
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"a client name may use only letters, digits, dots, dashes and underscores, not {name!r}")
        clients = self.path / "clients"
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        clients.mkdir(mode=0o700, exist_ok=True)
        if (clients / f"{name}.key").exists():
            raise ValueError(f"{clients / name}.key already exists. Delete it, or choose another name")
        if not (self.path / "server.key_secret").exists():
            _make_pair(self.path, "server")
        return _make_pair(clients, name)

    def accepts(self, key: bytes) -> bool:
        """Whether a client's public key is in `clients`. Reads the files on every call."""
        for file in sorted((self.path / "clients").glob("*.key")):
            try:
                if zmq.auth.load_certificate(file)[0] == key:
                    return True
            except (OSError, ValueError) as error:
                log.warning("Saltscope is ignoring the unreadable key file %s: %s", file, error)
        return False


def _make_pair(folder: Path, name: str) -> Path:
    # pyzmq creates files with the default umask, so create the secret file with mode 0600 first.
    secret = folder / f"{name}.key_secret"
    os.close(os.open(secret, os.O_CREAT | os.O_WRONLY, 0o600))
    zmq.auth.create_certificates(folder, name)
    return secret
