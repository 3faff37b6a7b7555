import subprocess
import sys
import time

from waiting import eventually

import phytoflow
from phytoflow.services.prefect_server import connected


def test_prefect_starts_on_demand_outlasts_its_users_and_stops_when_idle(workspace):
    workspace.settings.idle_seconds = 1
    assert phytoflow.status().prefect_url is None
    with connected(workspace):
        time.sleep(5)
        assert phytoflow.down().prefect_url is not None
    assert eventually(lambda: phytoflow.status().prefect_url is None)


NOTEBOOK = """
import asyncio, phytoflow
async def cell():
    for _ in range(2):
        phytoflow.index("photos", quiet=True)
        phytoflow.down()
asyncio.run(cell())
"""


def test_a_notebook_outlives_the_server_and_still_exits(workspace, fresh_photos, tmp_path):
    command = [sys.executable, "-c", NOTEBOOK]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert (done.returncode, done.stderr) == (0, "")
