"""Walk the lineage graph."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Literal

from phytoflow.lineage.history import nodes_of
from phytoflow.store import schema
from phytoflow.store.catalog import Catalog
from phytoflow.store.lineage_records import Node, StepRecord

Direction = Literal["upstream", "downstream"]


@dataclass(frozen=True)
class Origin:
    """A node and the step that made it, which is None for an input."""

    node: Node
    step: StepRecord | None
    code_version: str | None
    inputs: list[str]
    """The ids of what it was made from, among the nodes of the same walk."""
    distance: int
    """From where the walk began."""


def walk(
    catalog: Catalog, roots: Collection[str], direction: Direction, stops: Collection[str] = ()
) -> list[Origin]:
    """The roots and all that lies that way from them, but not beyond `stops`; nearest first."""
    near, far = ("output", "input") if direction == "upstream" else ("input", "output")
    distances: dict[str, int] = {}
    inputs: dict[str, list[str]] = defaultdict(list)
    frontier, distance = list(dict.fromkeys(roots)), 0
    while frontier:
        distances |= dict.fromkeys(frontier, distance)
        edges = catalog.rows_with(schema.edges.c[near], set(frontier).difference(stops))
        for edge in edges:
            inputs[edge["output"]].append(edge["input"])
        frontier, distance = sorted({edge[far] for edge in edges} - distances.keys()), distance + 1
    nodes = {row["id"]: Node(**row) for row in catalog.rows_with(schema.nodes.c.id, distances)}
    step_ids = {node.step_id for node in nodes.values() if node.step_id}
    steps = {row["id"]: StepRecord(**row) for row in catalog.rows_with(schema.steps.c.id, step_ids)}
    runs = catalog.rows_with(schema.runs.c.id, {step.run_id for step in steps.values()})
    code = {row["id"]: row["code_version"] for row in runs}
    origins = []
    for key, distance in distances.items():
        step = steps.get(nodes[key].step_id or "")
        version = code.get(step.run_id) if step else None
        origins.append(Origin(nodes[key], step, version, inputs[key], distance))
    return origins


def ends_of(catalog: Catalog, run_id: str) -> list[str]:
    """A run's results and inputs. Everything that it rests on is upstream of these."""
    placed = [*nodes_of(catalog, run_id, "result"), *nodes_of(catalog, run_id, "input")]
    return [each.node.id for each in placed]


def behind_run(catalog: Catalog, run_id: str) -> list[Origin]:
    """From its inputs to its results, whether it computed the things between or reused them."""
    given = [each.node.id for each in nodes_of(catalog, run_id, "input")]
    return in_order_made(walk(catalog, ends_of(catalog, run_id), "upstream", given))


def in_order_made(origins: Sequence[Origin]) -> list[Origin]:
    by_id = {origin.node.id: origin for origin in origins}
    order = TopologicalSorter({key: origin.inputs for key, origin in by_id.items()})
    return [by_id[key] for key in order.static_order()]
