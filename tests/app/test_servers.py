import subprocess
import sys
import time

import httpx
import psutil

import phytoflow
from phytoflow.services.prefect_server import connected


def eventually(condition):
    for _ in range(300):
        if condition():
            return True
        time.sleep(0.2)
    return False


def test_both_uis_are_local_and_need_the_password(workspace):
    state = phytoflow.up()
    login = (state.user, state.password)
    assert state == phytoflow.status() == phytoflow.up()
    assert state.password_file.parent.stat().st_mode & 0o077 == 0
    with httpx.Client(trust_env=False, timeout=60) as client:
        for address in (
            f"{state.prefect_url}/api/admin/version",
            f"{state.mlflow_url}/api/2.0/mlflow/experiments/search?max_results=1",
        ):
            assert client.get(address).status_code == 401
            assert client.get(address, auth=(state.user, "wrong")).status_code == 401
            assert client.get(address, auth=login).status_code == 200
        for address in (state.prefect_url, state.mlflow_url):
            assert "<html" in client.get(address, auth=login, follow_redirects=True).text
    ports = {httpx.URL(address).port for address in (state.prefect_url, state.mlflow_url)}

    def listening():
        sockets = [each for each in psutil.net_connections() if each.status == "LISTEN"]
        return {each.laddr.ip for each in sockets if each.laddr.port in ports}

    assert listening() == {"127.0.0.1"}
    stopped = phytoflow.down()
    assert (stopped.prefect_url, stopped.mlflow_url, listening()) == (None, None, set())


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
        phytoflow.run("photos", quiet=True)
        phytoflow.down()
asyncio.run(cell())
"""


def test_a_notebook_outlives_the_server_and_still_exits(workspace, fresh_photos, tmp_path):
    command = [sys.executable, "-c", NOTEBOOK]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert (done.returncode, done.stderr) == (0, "")
