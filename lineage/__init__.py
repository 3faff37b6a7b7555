"""The record of what was done. These functions query the current workspace's."""

from pathlib import Path
from typing import Any

from phytoflow.lineage import queries
from phytoflow.store.lineage_records import RunRecord
from phytoflow.store.workspace import Workspace


def runs() -> list[RunRecord]:
    """Every run, the latest first."""
    return queries.list_runs(Workspace().catalog)


def show(run_id: str) -> queries.RunDetails:
    """A run and its steps. The start or the end of its id is enough."""
    return queries.describe_run(Workspace().catalog, run_id)


def events(run_id: str) -> list[dict[str, Any]]:
    """A run's OpenLineage events, in order."""
    return queries.events_of(Workspace().catalog, show(run_id).run.id)


def upstream(reference: str | Path) -> list[queries.Origin]:
    """All that a `lineage_id`, an image or a result file came from, nearest first."""
    return queries.upstream(Workspace().catalog, str(reference))
