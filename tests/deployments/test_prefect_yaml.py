from pathlib import Path

from phytoflow.deployments.forms import prefect_yaml

FILE = Path(__file__).parents[2] / "deployments/prefect.yaml"


def test_the_file_for_an_existing_server_lists_every_flow():
    assert FILE.read_text() == prefect_yaml()
