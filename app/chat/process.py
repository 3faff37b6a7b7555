"""The chat's process: `python -m phytoflow.chat.process PORT`."""

import asyncio
import sys
from importlib import import_module

import uvicorn

from phytoflow.chat.folder import prepare
from phytoflow.services.prefect_server import connected
from phytoflow.services.processes import Service
from phytoflow.store.addresses import HOST
from phytoflow.store.workspace import Workspace


async def _serve(server: uvicorn.Server, chat: Service) -> None:
    serving = asyncio.create_task(server.serve())
    # The log is gone if the workspace was deleted.
    while chat.log.exists() and not serving.done():
        await asyncio.sleep(1)
    server.should_exit = True
    await serving


def main(port: int) -> None:
    workspace = Workspace()
    prepare(workspace)
    with connected(workspace):
        from phytoflow.chat.conversation import build_app

        for module in ("phytoflow.flows.execution", "phytoflow.lineage.recording", "scipy.stats"):
            import_module(module)  # Or the first question would wait for them.

        config = uvicorn.Config(
            build_app(workspace),
            host=HOST,
            port=port,
            # Chainlit's own would open a browser, and end the process with no clean-up.
            lifespan="off",
            log_level="warning",
            timeout_graceful_shutdown=2,
        )
        asyncio.run(_serve(uvicorn.Server(config), Service(workspace, "chat")))


if __name__ == "__main__":
    main(int(sys.argv[1]))
