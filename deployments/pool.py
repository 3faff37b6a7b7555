"""The work pool that every deployment is in."""

import shlex
import sys
from pathlib import Path

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate

POOL = "phytoflow"


def ensure_pool(folder: Path) -> None:
    """Its runs start in `folder`, with this Python."""
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    # With no command, Prefect starts a second process to look for a project to install.
    command = shlex.join([sys.executable, "-m", "prefect.engine"])
    defaults = {"working_dir": str(folder), "command": command, "stream_output": False}
    for name, value in defaults.items():
        template["variables"]["properties"][name]["default"] = value
    pool = WorkPoolCreate(name=POOL, type="process", base_job_template=template)
    with get_client(sync_client=True) as client:
        client.create_work_pool(pool, overwrite=True)
