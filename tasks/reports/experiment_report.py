"""The self-contained HTML report on a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from phytoflow.store.artifacts import Artifacts
from phytoflow.store.errors import counted
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.analysis.ranking import Comparison
from phytoflow.tasks.reports import wording
from phytoflow.tasks.reports.coverage import coverage
from phytoflow.tasks.reports.growth_chart import (
    MAX_PANELS,
    curve_points,
    growth_chart,
    round_places,
)
from phytoflow.tasks.reports.pages import data_uri, render_page
from phytoflow.tasks.sensors.registry import BY_NAME, SENSORS
from phytoflow.tasks.traits.definitions import FLAGS
from phytoflow.tasks.traits.quality import flag_counts, has_flag

MAX_OVERLAYS = 120
MIN_UNFLAGGED_OVERLAYS = 24
MAX_RANKED = 30


@dataclass(frozen=True)
class Contents:
    traits: pd.DataFrame
    comparisons: list[Comparison]
    measured: Mapping[str, Node]
    unreadable: Mapping[str, str]
    understood: list[tuple[str, str]]
    origin: list[tuple[str, str]]
    links: list[tuple[str, str]]
    simulated: bool


def _shown(traits: pd.DataFrame) -> pd.DataFrame:
    """The flagged rows, the gravest and least sure first; then an even sample of the rest."""
    gravity = np.select([has_flag(traits, flag) for flag in FLAGS], range(len(FLAGS)), len(FLAGS))
    flagged = traits.assign(gravity=gravity)[traits["qc"] != ""].sort_values(
        ["gravity", "confidence"]
    )
    clean = traits[traits["qc"] == ""]
    room = min(len(clean), max(MAX_OVERLAYS - len(flagged), MIN_UNFLAGGED_OVERLAYS))
    sample = clean.iloc[np.linspace(0, len(clean) - 1, room).astype(int)]
    return pd.concat([flagged.head(MAX_OVERLAYS - room), sample])


def _by_image(traits: pd.DataFrame) -> pd.DataFrame:
    """One row stands for a tray, with its plants' flags. An empty cell is no cause for doubt."""
    if "cell" not in traits:
        return traits.assign(caption="")
    is_cell = traits["cell"].notna()
    plants = traits[is_cell & ~has_flag(traits, "empty")]
    raised = plants["qc"].str.split(";").explode()
    flags = raised[raised != ""].groupby(plants["image"]).unique().to_dict()
    trays = traits[is_cell].drop_duplicates("image")
    counts = trays["image"].map(plants["image"].value_counts()).fillna(0)
    trays = trays.assign(
        qc=[";".join(flags.get(image, ())) for image in trays["image"]],
        caption=[
            f"tray {tray}: {counted(int(n), 'plant')}"
            for tray, n in zip(trays["tray"], counts, strict=True)
        ],
        base_y_px=np.nan,
        lineage_id="",
    )
    return pd.concat([traits[~is_cell].assign(caption=""), trays])


def _overlays(contents: Contents, artifacts: Artifacts) -> list[dict[Any, Any]]:
    traits = contents.traits
    cards = _shown(_by_image(traits[traits["image"].isin(contents.measured)])).to_dict("records")
    for card in cards:
        node = contents.measured[card["image"]]
        start, end = node.details["overlay_rows"]
        base = (card.get("base_y_px", np.nan) - start) / (end - start)
        card["picture"] = data_uri(artifacts.get(str(node.sha256)), "jpeg")
        headline = SENSORS[card["modality"]].headline
        card["caption"] = card["caption"] or ", ".join(
            f"{wording.trait_word(name)} {wording.number(card[name])} {BY_NAME[name].unit}"
            for name in ([headline] if headline else ["area_px", "height_px"])
        ).removesuffix(" ratio")
        card["base_percent"] = round(100 * base, 1) if 0 <= base <= 1 else None
    return cards


def _curves(comparison: Comparison) -> str | None:
    rows, places = comparison.rows, round_places(comparison.rows)
    if rows.groupby("plant_id")["round"].nunique().max() < 2:
        return None
    windows = {
        each.treatment: list(places[list(each.window)]) if each.window else []
        for each in comparison.rankings
        if each.treatment in set(rows["treatment"])
    }
    ranked = [each.entries for each in comparison.rankings if len(each.entries)]
    leaders = list(pd.concat(ranked).sort_index(kind="stable")["name"]) if ranked else []
    trait = BY_NAME[comparison.trait]
    points = curve_points(rows, {trait.name: wording.trait_label(trait.word, trait.unit)}, places)
    return growth_chart(points, comparison.ranked, leaders, windows)


def _section(comparison: Comparison, rows: pd.DataFrame) -> dict[str, Any]:
    return {
        "comparison": comparison,
        "unit": BY_NAME[comparison.trait].unit,
        "labels": wording.round_labels(rows),
        "curves": _curves(comparison),
    }


def render(contents: Contents, artifacts: Artifacts) -> bytes:
    traits = contents.traits
    experiments = [
        {
            "name": name,
            "sections": [
                _section(each, rows) for each in contents.comparisons if each.experiment == name
            ],
            "coverage": data_uri(coverage(rows), "svg+xml")
            if rows["round"].notna().any()
            else None,
        }
        for name, rows in traits.groupby("experiment")
    ]
    return render_page(
        "experiment.html",
        {"number": wording.number, "word": wording.trait_word},
        contents=contents,
        experiments=experiments,
        flags=[(flag, count, FLAGS[flag]) for flag, count in flag_counts(traits).items() if count],
        overlays=_overlays(contents, artifacts),
        definitions=[BY_NAME[name] for name in traits.columns if name in BY_NAME],
        max_ranked=MAX_RANKED,
        max_panels=MAX_PANELS,
    )
