"""Start the process that serves the deployments. It has the environment that `up` was given."""

import time
from pathlib import Path

from phytoflow.services.processes import START_SECONDS, Service, user_environment
from phytoflow.store.errors import ServiceError
from phytoflow.store.workspace import Workspace

READY = "The deployments are served."


def start(workspace: Workspace) -> Service:
    runner = Service(workspace, "runner")
    with runner.lock:
        if not runner.is_running:
            environment = user_environment(workspace)
            runner.start(["phytoflow.services.runner_process"], 0, environment, Path.cwd())
    return runner


def wait_until_ready(runner: Service) -> None:
    deadline = time.monotonic() + START_SECONDS
    while runner.is_running and time.monotonic() < deadline:
        if READY in runner.log.read_text(errors="replace"):
            return
        time.sleep(0.1)
    raise ServiceError("the deployments", "they could not be served", f"See {runner.log}")
