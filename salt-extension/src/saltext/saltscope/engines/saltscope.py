"""
Publish the master's event bus on ZeroMQ, for an exporter on another host.

.. code-block:: yaml

    engines:
      - saltscope:
          interface: 192.0.2.10
"""

from __future__ import annotations

import logging
import time
from contextlib import closing
from typing import Any

from saltext.saltscope import bus
from saltext.saltscope.keys import KeyFolder
from saltext.saltscope.publisher import Publisher

__opts__: dict[str, Any]

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 1.0
_RETRY_SECONDS = 1.0


def __virtual__() -> bool | tuple[bool, str]:
    return __opts__.get("__role") == "master" or (False, "The saltscope engine runs only on a master")


def start(interface: str = "127.0.0.1", port: int = 9737, queue: int = 10_000) -> None:
    """
    Publish until the master stops.

    interface, port
        The address and port to listen on.

    queue
        The most events to buffer for a slow client. It misses further events, and sees a gap in the sequence numbers.
    """
    reported = None
    # Retry here. If this returned, Salt would restart the engine and log the same error each time.
    while True:
        try:
            _serve(KeyFolder.of(__opts__), str(interface), port, queue)
            reported = None
        except Exception as error:
            if str(error) != reported:
                log.error("The saltscope engine cannot publish on %s:%s, and will retry: %s", interface, port, error)
            reported = str(error)
        time.sleep(_RETRY_SECONDS)


def _serve(keys: KeyFolder, interface: str, port: int, queue: int) -> None:
    """Publish until the bus closes, then disconnect the clients, so that they know they may have missed events."""
    # ZeroMQ treats 0 as an unbounded queue.
    if not isinstance(queue, int) or queue < 1:
        raise ValueError(f"queue must be a whole number above 0, not {queue!r}")
    if not keys.server_public.exists():
        raise FileNotFoundError(f"{keys.server_public} does not exist. Run: salt-run saltscope.keygen")
    with closing(Publisher(keys, interface, port, queue)) as publisher, bus.connect(__opts__) as events:
        log.info("The saltscope engine is publishing on %s", publisher.endpoint)
        events.settimeout(_HEARTBEAT_SECONDS)
        for event in bus.read_events(events):
            publisher.publish(event)
