"""Start, stop and look at the workspace's servers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Status:
    """An address is None while its server is down."""

    home: Path
    prefect_url: str | None
    mlflow_url: str | None
    user: str
    password_file: Path

    @property
    def password(self) -> str:
        return self.password_file.read_text()


def status() -> Status:
    from phytoflow.services.processes import USER, Service, password_file
    from phytoflow.store.workspace import Workspace

    workspace = Workspace()
    prefect, mlflow = (Service(workspace, name).url for name in ("prefect", "mlflow"))
    return Status(workspace.home, prefect, mlflow, USER, password_file(workspace))


def up() -> Status:
    """Serve the Prefect and MLflow UIs on this machine's loopback address, until `down`."""
    from phytoflow.services import mlflow_server, prefect_server
    from phytoflow.store.workspace import Workspace

    workspace = Workspace()
    prefect, mlflow = prefect_server.start_pinned(workspace), mlflow_server.start(workspace)
    prefect.wait_until_ready(prefect_server.HEALTH)
    mlflow.wait_until_ready(mlflow_server.HEALTH)
    return status()


def down() -> Status:
    """Stop the servers. While a run needs the Prefect server, that one stops once it is idle."""
    from phytoflow.services import prefect_server
    from phytoflow.services.processes import Service
    from phytoflow.store.workspace import Workspace

    workspace = Workspace()
    mlflow = Service(workspace, "mlflow")
    with mlflow.lock:
        mlflow.stop()
    prefect_server.stop_unless_needed(workspace)
    return status()
