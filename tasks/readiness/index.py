"""The catalog's index of experiments and their images."""

from pathlib import Path

import pandas as pd
from sqlalchemy import Connection, bindparam, delete, select, update

from phytoflow.store import schema
from phytoflow.store.catalog import Catalog, add_rows, replace_rows
from phytoflow.store.hashing import key_of
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.cells import Cells
from phytoflow.tasks.readiness.linking import Links

GENERIC_FOLDERS = frozenset({"images", "img", "photos", "pictures", "raw", "rgb", "data"})


def default_experiment(catalog: Catalog, images: Path) -> str:
    """The folder's name, or one photo's, unless that says nothing or another folder has it."""
    telling = images.parent if images.name.casefold() in GENERIC_FOLDERS else images
    name = (images.stem if images.is_file() else telling.name) or "experiment"
    column = schema.experiments.c
    others = catalog.rows(
        select(column.folder).where(column.name == name, column.folder != str(images))
    )
    # A folder that was moved keeps its name.
    taken = any(Path(row["folder"]).exists() for row in others)
    return f"{name}-{key_of(str(images))[:6]}" if taken else name


def _records(frame: pd.DataFrame) -> list[dict[str, object]]:
    names, values = list(frame.columns), frame.astype(object).where(frame.notna(), None)
    return [dict(zip(names, row, strict=True)) for row in values.to_numpy()]


def write_index(connection: Connection, links: Links, request: RunRequest) -> None:
    """An experiment is what its latest run found; results of earlier runs stay in the lineage."""
    names = list(links.fields["experiment"].unique())
    described = {
        "folder": str(request.images),
        "request": request.model_dump(mode="json", exclude={"out", "experiment"}),
    }
    stored = connection.execute(
        select(schema.experiments).where(schema.experiments.c.name.in_(names))
    )
    same = [row.name for row in stored if row.request == described["request"]]
    replace_rows(connection, schema.experiments, [{"name": name, **described} for name in names])
    column = schema.observations.c
    earlier = select(column.image, column.sha256, column.lineage_id).where(
        column.experiment.in_(same)
    )
    # A question measures only some images; the others keep their rows.
    kept = {(image, digest): row for image, digest, row in connection.execute(earlier)}
    connection.execute(
        delete(schema.observations).where(schema.observations.c.experiment.in_(names))
    )
    design = ["genotype", "treatment", "tray"]
    checksums = {name: photo.sha256 or None for name, photo in links.photo_of.items()}
    rows = [
        fields
        | {"image": name, "sha256": checksums[name], "metadata": own | labels}
        | {"lineage_id": kept.get((name, checksums[name]))}
        for name, fields, labels, own in zip(
            links.fields.index,
            _records(links.fields.drop(columns=design)),
            _records(links.fields[design]),
            _records(links.own_columns),
            strict=True,
        )
    ]
    add_rows(connection, schema.observations, rows)


def write_lineage_ids(connection: Connection, traits: pd.DataFrame) -> None:
    """Lets a query by an image's name find its current row."""
    column = schema.observations.c
    statement = (
        update(schema.observations)
        .where(
            column.experiment == bindparam("the_experiment"), column.image == bindparam("the_image")
        )
        .values(lineage_id=bindparam("the_lineage_id"))
    )
    keys = traits[["experiment", "lineage_id"]].assign(image=traits.index).add_prefix("the_")
    connection.execute(statement, _records(keys))


def is_all_measured(catalog: Catalog, experiment: str) -> bool:
    column = schema.observations.c
    lacking = select(column.image).where(
        column.experiment == experiment, column.sha256.is_not(None), column.lineage_id.is_(None)
    )
    return not catalog.rows(lacking.limit(1))


def found_cells(catalog: Catalog, links: Links) -> Cells:
    """The plants that the last run found in each tray with no grid and no regions."""
    if not (images := links.unplanned):
        return {}
    column = schema.observations.c
    query = select(column.image, column.cell).where(
        column.experiment.in_(list(links.fields["experiment"].unique())), column.cell.is_not(None)
    )
    cells: Cells = {name: [] for name in images}
    for row in catalog.rows(query):
        cells.get(row["image"].removesuffix(f"#{row['cell']}"), []).append(row["cell"])
    return cells
