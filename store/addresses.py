"""Where the workspace's servers listen. A port is kept, so that links outlive a restart."""

import random
import socket

from filelock import FileLock

from phytoflow.store.artifacts import write_atomically
from phytoflow.store.errors import ServiceError
from phytoflow.store.workspace import Workspace

HOST = "127.0.0.1"
PORTS = range(20_000, 32_000)
"""Below the ports that the system hands out to connections."""


def _is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def port_of(workspace: Workspace, server: str, *, to_listen: bool = False) -> int:
    """With `to_listen`, the port is free: a kept one that another program took is given up."""
    file = workspace.services / f"{server}.port"
    fixed: int = getattr(workspace.settings, f"{server}_port")
    if fixed and to_listen and not _is_free(fixed):
        fix = f"Set PHYTOFLOW_{server.upper()}_PORT to another"
        raise ServiceError(f"port {fixed}", "it cannot be used", fix)
    with FileLock(workspace.services / "ports.lock"):
        kept = int(file.read_text()) if file.exists() else 0
        port = fixed or kept
        if not port or (to_listen and not _is_free(port)):
            port = next(filter(_is_free, random.SystemRandom().sample(PORTS, len(PORTS))))
        if port != kept:
            write_atomically(file, str(port).encode())
    return port


def address_of(workspace: Workspace, server: str) -> str:
    """Where the server is, or will be once it is started."""
    return f"http://{HOST}:{port_of(workspace, server)}"
