"""Background servers that outlive the command that started them."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from phytoflow.store.artifacts import write_atomically
from phytoflow.store.errors import ServiceError
from phytoflow.store.workspace import Workspace

HOST = "127.0.0.1"
USER = "admin"
START_SECONDS = 180
STOP_SECONDS = 20


def services_folder(workspace: Workspace) -> Path:
    """Private even inside a shared workspace, since it holds the password."""
    folder = workspace.home / "services"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def password_file(workspace: Workspace) -> Path:
    return services_folder(workspace) / "password"


def password(workspace: Workspace) -> str:
    path = password_file(workspace)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_atomically(path, secrets.token_hex(16).encode())
    return path.read_text()


class Service:
    """One server of one workspace. Hold `lock` to start or stop it."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name = workspace, name
        folder = services_folder(workspace)
        self.log = folder / f"{name}.log"
        self.lock = FileLock(folder / f"{name}.lock")
        self._record_file = folder / f"{name}.json"
        self._mark = f"{name}:{workspace.home}"

    def _running(self) -> tuple[psutil.Process, int] | None:
        with suppress(FileNotFoundError, psutil.Error):
            record = json.loads(self._record_file.read_text())
            process = psutil.Process(record["pid"])
            # Process ids are reused, and a copied workspace names the original's server.
            if process.environ().get("PHYTOFLOW_SERVICE") == self._mark:
                return process, record["port"]
        return None

    @property
    def url(self) -> str | None:
        running = self._running()
        return f"http://{HOST}:{running[1]}" if running else None

    def free_port(self, wanted: int) -> int:
        try:
            with socket.create_server((HOST, wanted)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            fix = f"Set PHYTOFLOW_{self.name.upper()}_PORT to another"
            raise ServiceError(f"port {wanted}", "it cannot be used", fix) from error

    def start(self, module: list[str], port: int, environment: Mapping[str, str]) -> None:
        # The user's own Prefect or MLflow settings could point the server at another database.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PREFECT_", "MLFLOW_"))
        }
        own = {"PHYTOFLOW_HOME": str(self.workspace.home), "PHYTOFLOW_SERVICE": self._mark}
        own["PHYTOFLOW_IDLE_SECONDS"] = str(self.workspace.settings.idle_seconds)
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", *module],
                cwd=self.log.parent,
                env={**inherited, **own, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        write_atomically(self._record_file, json.dumps({"pid": process.pid, "port": port}).encode())

    def wait_until_ready(self, health_path: str) -> str:
        import httpx

        deadline = time.monotonic() + START_SECONDS
        with httpx.Client(trust_env=False) as client:
            while (url := self.url) and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get(url + health_path).is_success:
                        return url
                time.sleep(0.1)
        raise ServiceError(self.name, "the server did not start", f"See {self.log}")

    def forget(self) -> None:
        self._record_file.unlink(missing_ok=True)

    def stop(self) -> None:
        if running := self._running():
            family = [running[0], *running[0].children(recursive=True)]
            for end in (psutil.Process.terminate, psutil.Process.kill):
                for process in family:
                    with suppress(psutil.NoSuchProcess):
                        end(process)
                _, family = psutil.wait_procs(family, STOP_SECONDS)
        self.forget()
