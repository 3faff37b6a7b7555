"""Read the record."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import literal, or_, select

from phytoflow.store import schema
from phytoflow.store.catalog import Catalog
from phytoflow.store.errors import InputError, some
from phytoflow.store.hashing import digest_of_file
from phytoflow.store.lineage_records import Node, RunRecord, StepRecord

MIN_PREFIX = 6


@dataclass(frozen=True)
class Origin:
    """A node, the step that made it (None for an input), and the ids of what it was made from."""

    node: Node
    step: StepRecord | None
    code_version: str | None
    inputs: list[str]


@dataclass(frozen=True)
class RunDetails:
    run: RunRecord
    steps: list[StepRecord]


def list_runs(catalog: Catalog) -> list[RunRecord]:
    query = select(schema.runs).order_by(schema.runs.c.started.desc())
    return [RunRecord(**row) for row in catalog.rows(query)]


def describe_run(catalog: Catalog, reference: str) -> RunDetails:
    """`reference` is a run's id, or its start or end."""
    column, text = schema.runs.c.id, reference.strip()
    fits = or_(column.startswith(text, autoescape=True), column.endswith(text, autoescape=True))
    found = catalog.rows(select(schema.runs).where(fits).limit(2))
    if len(found) != 1:
        cause = f"{'several runs have' if found else 'no run has'} such an id"
        raise InputError(reference, cause, "See `phytoflow lineage runs`")
    steps = select(schema.steps).where(schema.steps.c.run_id == found[0]["id"])
    listed = catalog.rows(steps.order_by(schema.steps.c.started))
    return RunDetails(RunRecord(**found[0]), [StepRecord(**row) for row in listed])


def events_of(catalog: Catalog, run_id: str) -> list[dict[str, Any]]:
    column = schema.events.c
    query = select(column.body).where(column.run_id == run_id).order_by(column.sequence)
    return [row["body"] for row in catalog.rows(query)]


def _by_file(catalog: Catalog, path: Path) -> list[str]:
    """A photo stands for its latest row; any other file is known by its content."""
    digest, observed = digest_of_file(path), schema.observations.c
    rows = catalog.rows(
        select(observed.lineage_id, observed.image).where(
            observed.sha256 == digest, observed.lineage_id.is_not(None)
        )
    )
    if rows:
        return [max(rows, key=lambda row: path.resolve().match(row["image"]))["lineage_id"]]
    nodes, steps = schema.nodes, schema.steps
    made = select(nodes.c.id).outerjoin(steps).where(nodes.c.sha256 == digest)
    latest = made.order_by((nodes.c.name == str(path.resolve())).desc(), steps.c.started.desc())
    return [row["id"] for row in catalog.rows(latest.limit(1))]


def _by_image_name(catalog: Catalog, name: str) -> list[str]:
    observed = schema.observations.c
    fits = (literal("/") + observed.image).endswith("/" + name, autoescape=True)
    query = select(observed.lineage_id).where(fits, observed.lineage_id.is_not(None)).distinct()
    return [row["lineage_id"] for row in catalog.rows(query.limit(6))]


def _by_id(catalog: Catalog, prefix: str) -> list[str]:
    column = schema.nodes.c.id
    query = select(column).where(column.between(prefix, prefix + "~")).limit(6)
    return [row["id"] for row in catalog.rows(query)] if len(prefix) >= MIN_PREFIX else []


def resolve(catalog: Catalog, reference: str) -> str:
    """The id of the node that a file, an id, the start of one or an image's name stands for."""
    if os.path.isfile(reference):  # noqa: PTH113 (Path raises on a name that is too long.)
        found = _by_file(catalog, Path(reference))
        cause = "no run in this workspace used or made a file with this content"
    else:
        found = _by_id(catalog, reference) or _by_image_name(catalog, reference)
        cause = "nothing in this workspace has this id or name"
    if len(found) > 1:
        cause = f"this could be {some(found)}"
    if len(found) != 1:
        raise InputError(reference, cause, "Pass a lineage_id from traits.csv")
    return found[0]


def upstream(catalog: Catalog, reference: str) -> list[Origin]:
    """The node and all that it was made from, nearest first."""
    inputs: dict[str, list[str]] = {}
    frontier = [resolve(catalog, reference)]
    while frontier:
        inputs |= {node: [] for node in frontier}
        edges = catalog.rows_with(schema.edges.c.output, frontier)
        for edge in edges:
            inputs[edge["output"]].append(edge["input"])
        frontier = sorted({edge["input"] for edge in edges} - inputs.keys())
    nodes = {row["id"]: Node(**row) for row in catalog.rows_with(schema.nodes.c.id, inputs)}
    step_ids = {node.step_id for node in nodes.values() if node.step_id}
    steps = {row["id"]: StepRecord(**row) for row in catalog.rows_with(schema.steps.c.id, step_ids)}
    runs = catalog.rows_with(schema.runs.c.id, {step.run_id for step in steps.values()})
    code = {row["id"]: row["code_version"] for row in runs}
    origins = []
    for node_id, sources in inputs.items():
        step = steps.get(nodes[node_id].step_id or "")
        origins.append(Origin(nodes[node_id], step, code[step.run_id] if step else None, sources))
    return origins
