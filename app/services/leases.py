"""Who needs the Prefect server. A lease is a locked file, so it ends even if its holder dies."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from phytoflow.services.processes import Service


@contextmanager
def lease(server: Service) -> Iterator[None]:
    held = FileLock(server.log.with_name(f"{uuid.uuid4().hex}.lease"))
    with server.lock:
        held.acquire()
    try:
        yield
    finally:
        held.release()


def active_leases(server: Service) -> int:
    """Also clears away the leases that have ended. Hold the server's lock."""
    active = 0
    for path in server.log.parent.glob("*.lease"):
        try:
            FileLock(path).acquire(blocking=False).lock.release()
            path.unlink(missing_ok=True)
        except Timeout:
            active += 1
    return active
