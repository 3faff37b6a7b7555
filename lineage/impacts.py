"""What is affected if an image, a model or a prompt was bad."""

from collections import Counter
from dataclasses import dataclass

from phytoflow.lineage.graph import Origin
from phytoflow.lineage.references import runs_that_delivered
from phytoflow.store import schema
from phytoflow.store.catalog import Catalog
from phytoflow.store.lineage_records import Node, RunRecord


@dataclass(frozen=True)
class AffectedRow:
    """A row of an experiment's latest traits.csv."""

    experiment: str
    plant_id: str
    image: str
    lineage_id: str


@dataclass(frozen=True)
class Impact:
    sources: list[Node]
    counts: dict[str, int]
    """Of all that was made from them, by kind."""
    rows: list[AffectedRow]
    files: list[str]
    """Those that no later run has replaced."""
    models: list[str]
    runs: list[RunRecord]


def impact(catalog: Catalog, origins: list[Origin]) -> Impact:
    """`origins` is a walk downstream."""
    ids, made = [each.node.id for each in origins], [each.node for each in origins if each.distance]
    observed = catalog.rows_with(schema.observations.c.lineage_id, ids)
    delivered = catalog.rows_with(schema.run_nodes.c.node_id, ids)
    current = {row["path"] for row in catalog.rows_with(schema.node_files.c.node_id, ids)}
    return Impact(
        [each.node for each in origins if not each.distance],
        dict(Counter(node.kind for node in made)),
        [
            AffectedRow(row["experiment"], row["plant_id"], row["image"], row["lineage_id"])
            for row in observed
        ],
        sorted({row["path"] for row in delivered if row["role"] == "result"} & current),
        [node.details.get("version", node.name) for node in made if node.kind == "model"],
        runs_that_delivered(catalog, ids),
    )
