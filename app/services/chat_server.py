"""Start the chat. It runs flows, and so has the environment that `up` was given."""

from pathlib import Path

from phytoflow.services.processes import Service, user_environment
from phytoflow.store.addresses import port_of
from phytoflow.store.workspace import Workspace

HEALTH = "/health"


def start(workspace: Workspace) -> Service:
    server = Service(workspace, "chat")
    with server.lock:
        if not server.is_running:
            port = port_of(workspace, "chat", to_listen=True)
            environment = user_environment(workspace)
            server.start(["phytoflow.chat.process", str(port)], port, environment, Path.cwd())
    return server
