"""The trait table, as a Prefect task."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import ROW_MARK, Node
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.index import write_lineage_ids
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.reports.spreadsheets import to_csv
from phytoflow.tasks.traits.quality import flag_counts
from phytoflow.tasks.traits.table import trait_table

TABULATE = Stage("tabulate", 1)
ID_LENGTH = 20


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame
    node: Node


def _row_node(name: str, traits: Node, view: object, request: RunRequest) -> Node:
    """Stands for one row's values, which also depend on the view, the scale and the base."""
    view = view if isinstance(view, str) else None
    key = TABULATE.key(traits.id, name, view, request.mm_per_px, request.base_row)
    return Node(ROW_MARK + key[: ID_LENGTH - 1], "row", name, None, {"view": view})


@stage_task(TABULATE)
def tabulate(
    recorder: Recorder,
    links: Links,
    measured: Mapping[str, Node],
    unreadable: Mapping[str, str],
    request: RunRequest,
) -> Table:
    workspace = recorder.workspace
    with recorder.step(TABULATE, mm_per_px=request.mm_per_px, base_row=request.base_row) as step:
        views = links.fields["view"].to_dict()
        row_nodes = {
            name: _row_node(name, node, views[name], request) for name, node in measured.items()
        }
        keys = [node.id for node in measured.values()]
        values = workspace.traits.read(keys).set_index("key").loc[keys].set_axis(list(measured))
        values["lineage_id"] = [node.id for node in row_nodes.values()]
        rows = trait_table(links, values, unreadable, request)

        digest = workspace.artifacts.put(to_csv(rows))
        metadata = [recorder.snapshot(request.metadata, "metadata")] if request.metadata else []
        table = Node(
            TABULATE.key(digest, [node.id for node in metadata]), "table", "traits.csv", digest
        )
        if not recorder.known([table.id]):
            known = recorder.known(list(values["lineage_id"]))
            for name, node in row_nodes.items():
                if node.id not in known:
                    step.made(node, measured[name])
            step.made(table, *row_nodes.values(), *metadata)
        step.writes.append(lambda connection: write_lineage_ids(connection, rows))
        step.metrics |= {f"qc/{flag}": count for flag, count in flag_counts(rows).items()}
        means = rows[["area_px", "height_px", "width_px", "confidence"]].mean().dropna()
        step.metrics |= {f"mean/{name}": float(value) for name, value in means.items()}
    return Table(rows, table)
