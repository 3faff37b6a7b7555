"""What a run would understand, from names and headers alone."""

from collections.abc import Collection
from pathlib import Path

from phytoflow.store.errors import InputError
from phytoflow.store.requests import RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.readiness.cells import by_plant
from phytoflow.tasks.readiness.files import scan
from phytoflow.tasks.readiness.index import default_experiment, found_cells
from phytoflow.tasks.readiness.linking import Links, link


def preview(
    workspace: Workspace, request: RunRequest, only: Collection[Path] | None = None
) -> Links:
    folder = scan(workspace, request, checksum=False, only=only)
    links = link(folder, request, default_experiment(workspace.catalog, request.images))
    links = by_plant(links, found_cells(workspace.catalog, links), request)
    if request.base_row and not links.fields["view"].str.startswith("side").any():
        raise InputError("--base-row", "no image is known to be a side view", "Pass --view side")
    return links
