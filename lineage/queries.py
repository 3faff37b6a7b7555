"""Questions to the current workspace's record. None of them changes it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import select

from phytoflow.lineage import costs, differences, history, impacts, verification
from phytoflow.lineage.graph import Direction, Origin, walk
from phytoflow.lineage.references import find_run, resolve, runs_named
from phytoflow.store import schema
from phytoflow.store.errors import InputError, some
from phytoflow.store.lineage_records import RunRecord, StepRecord
from phytoflow.store.workspace import Workspace

Reference = str | Path


def _known(name: str, value: str | None) -> str | None:
    """A mistyped filter would otherwise look like an answer: no runs."""
    listed = Workspace().catalog.rows(select(schema.runs.c[name]).distinct())
    known = sorted(row[name] for row in listed)
    if value and value not in known:
        fix = f"Choose from {some(known, 12)}" if known else "Run something first"
        raise InputError(value, f"no run has this {name}", fix)
    return value


def runs(
    *,
    experiment: str | None = None,
    flow: str | None = None,
    status: str | None = None,
    since: date | None = None,
    limit: int | None = None,
) -> list[RunRecord]:
    """The latest first."""
    equal = {
        "experiment": _known("experiment", experiment),
        "flow": _known("flow", flow),
        "status": status,
    }
    return history.list_runs(Workspace().catalog, since=since, limit=limit, **equal)


def show(run: Reference) -> history.RunDetails:
    """A run with its steps, inputs and results."""
    catalog = Workspace().catalog
    return history.describe_run(catalog, find_run(catalog, str(run)))


def events(run: Reference) -> list[dict[str, Any]]:
    """A run's OpenLineage events, in order."""
    catalog = Workspace().catalog
    return history.events_of(catalog, find_run(catalog, str(run)).id)


def _walk(reference: Reference, direction: Direction, as_it_was: bool) -> list[Origin]:
    catalog = Workspace().catalog
    return walk(
        catalog, resolve(catalog, str(reference), direction, as_it_was=as_it_was), direction
    )


def upstream(reference: Reference) -> list[Origin]:
    """The thing and all that it came from, nearest first."""
    return _walk(reference, "upstream", as_it_was=False)


def downstream(reference: Reference) -> list[Origin]:
    """The thing and all that was made from it, nearest first."""
    return _walk(reference, "downstream", as_it_was=True)


def draw(origins: Sequence[Origin]) -> bytes:
    """What `upstream` or `downstream` gave, drawn as SVG."""
    from phytoflow.lineage import drawing

    return drawing.draw(origins)


def impact(reference: Reference) -> impacts.Impact:
    """The rows, files, models and runs that are affected if this was bad."""
    return impacts.impact(Workspace().catalog, downstream(reference))


def diff(first: Reference = "previous", second: Reference = "latest") -> differences.Diff:
    """What differs between two runs."""
    workspace = Workspace()
    one, other = (find_run(workspace.catalog, str(each)) for each in (first, second))
    return differences.diff(workspace, one, other)


def cost(reference: Reference | None = None, **filters: Any) -> list[costs.StageCost]:
    """Of a run, of the steps behind a result, or of all the runs that the `runs` filters leave."""
    catalog = Workspace().catalog
    if reference and any(filters.values()):
        raise InputError(reference, "the filters choose runs too", "Give it or them, not both")
    chosen = runs_named(catalog, str(reference)) if reference else runs(**filters)
    if reference and not chosen:
        steps = {each.step.id: each.step for each in upstream(reference) if each.step}
        return costs.costs(steps.values())
    rows = catalog.rows_with(schema.steps.c.run_id, [run.id for run in chosen])
    return costs.costs([StepRecord(**row) for row in rows])


def verify(reference: Reference | None = None) -> verification.Verification:
    """Hash again every file behind a result, or behind all of them."""
    nodes = [each.node for each in _walk(reference, "upstream", True)] if reference else None
    return verification.verify(Workspace(), nodes)
