"""The trait table, as a Prefect task."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import ROW_MARK, Node
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.cameras import Camera
from phytoflow.tasks.readiness.index import write_lineage_ids
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.reports.spreadsheets import to_csv
from phytoflow.tasks.traits.quality import flag_counts
from phytoflow.tasks.traits.table import SETTINGS, trait_table

TABULATE = Stage("tabulate", 2)
ID_LENGTH = 20


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame
    """By the row's name."""
    node: Node
    spectra: pd.DataFrame
    """A column for each band, for the rows that have any."""


def _row_node(name: str, traits: Node, view: object, camera: Camera) -> Node:
    """Stands for one row's values, which also depend on the view, the scale and the base."""
    view = view if isinstance(view, str) else None
    key = TABULATE.key(traits.id, name, view, [getattr(camera, each) for each in SETTINGS])
    return Node(ROW_MARK + key[: ID_LENGTH - 1], "row", name, None, {"view": view})


def _spectra(values: pd.DataFrame) -> pd.DataFrame:
    listed = values.reindex(columns=["bands", "spectrum"]).dropna()
    rows = [dict(zip(*pair, strict=True)) for pair in listed.to_numpy()]
    spectra = pd.DataFrame(rows, listed.index)
    return spectra[sorted(spectra.columns, key=lambda band: float(band.split("_")[1]))]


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
        views, cells = links.fields["view"].to_dict(), links.fields["cell"].fillna("").to_dict()
        photos = {name: each for name, each in links.photo_of.items() if each.name in measured}
        sources = {name: measured[photo.name] for name, photo in photos.items()}
        row_nodes = {
            name: _row_node(name, node, views[name], photos[name].camera)
            for name, node in sources.items()
        }
        keys = [(node.id, cells[name]) for name, node in sources.items()]
        stored = workspace.traits.read({key for key, _ in keys}).set_index(["key", "cell"])
        values = stored.reindex(keys).set_axis(list(sources))
        values["lineage_id"] = [node.id for node in row_nodes.values()]
        rows = trait_table(links, values, unreadable)

        digest = workspace.artifacts.put(to_csv(rows))
        files = filter(None, [request.metadata, request.project_file])
        metadata = [recorder.snapshot(path, "metadata") for path in files]
        table = Node(
            TABULATE.key(digest, [node.id for node in metadata]), "table", "traits.csv", digest
        )
        if not recorder.known([table.id]):
            known = recorder.known(list(values["lineage_id"]))
            for name, node in row_nodes.items():
                if node.id not in known:
                    step.made(node, sources[name])
            step.made(table, *row_nodes.values(), *metadata)
        step.writes.append(lambda connection: write_lineage_ids(connection, rows))
        step.metrics |= {f"qc/{flag}": count for flag, count in flag_counts(rows).items()}
        means = rows[["area_px", "height_px", "width_px", "confidence"]].mean().dropna()
        step.metrics |= {f"mean/{name}": float(value) for name, value in means.items()}
    return Table(rows, table, _spectra(values))
