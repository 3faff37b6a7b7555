"""A deployment for every flow, which gives it a form in the Prefect UI."""

from pathlib import Path
from typing import Any, cast
from uuid import UUID

import yaml
from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from phytoflow.deployments.pool import POOL
from phytoflow.flows.definition import load_flows


def deploy(flow: Flow[..., Any], name: str, **options: Any) -> UUID:
    """The flow is imported from the installed package, so no source folder is needed."""
    deployment = RunnerDeployment.from_flow(
        flow, name, entrypoint_type=EntrypointType.MODULE_PATH, work_pool_name=POOL, **options
    )
    return cast(UUID, deployment.apply())


def deploy_every_flow(folder: Path) -> None:
    for flow in load_flows().values():
        where = f"Paths are on the machine that serves this. A relative one starts at `{folder}`."
        deploy(flow, flow.name, description=f"{flow.description}\n\n{where}")


def prefect_yaml() -> str:
    """The same deployments, for `prefect deploy`."""
    deployments = [
        {
            "name": flow.name,
            "entrypoint": f"{flow.fn.__module__}.{flow.fn.__name__}",
            "work_pool": {"name": POOL},
        }
        for _, flow in sorted(load_flows().items())
    ]
    settings = {"name": "phytoflow", "pull": [], "deployments": deployments}
    made_by = "# Made by `python -m phytoflow.deployments.forms`. See docs/prefect.md.\n"
    return made_by + yaml.safe_dump(settings, sort_keys=False)


if __name__ == "__main__":
    print(prefect_yaml(), end="")
