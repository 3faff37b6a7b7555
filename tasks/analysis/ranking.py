"""Rank genotypes within each treatment, over the rounds that they share."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from phytoflow.tasks.analysis.replicates import genotype_means
from phytoflow.tasks.analysis.window import Window, shared_window, usable
from phytoflow.tasks.sensors.registry import BY_NAME, SENSORS
from phytoflow.tasks.traits.quality import has_flag, seen_from

NOT_GIVEN = "(not given)"


@dataclass(frozen=True)
class Ranking:
    treatment: str
    """Empty if the experiment has no treatments."""
    window: Window | None
    """The first and the last shared round; they are equal if only one is shared."""
    replicate: str
    entries: pd.DataFrame
    """Best first: name, value, low, high, n, flagged, cut_off."""
    left_out: list[str]
    """The plants with no usable value at an end of the window."""
    obstacle: str
    """Why nothing could be ranked; empty if something was."""

    @property
    def is_gain(self) -> bool:
        return self.window is not None and self.window[0] != self.window[1]


@dataclass(frozen=True)
class Comparison:
    """One trait in one experiment, seen from one direction."""

    experiment: str
    modality: str
    trait: str
    direction: str | None
    ranked: str
    """The column that is ranked: genotype, or plant_id where no genotypes are known."""
    rows: pd.DataFrame
    """The usable rows."""
    rankings: list[Ranking]


def _plant_values(rows: pd.DataFrame, trait: str, window: Window) -> pd.DataFrame:
    """A gain is taken within each view, and a plant's views are then averaged."""
    ends = rows[rows["round"].isin(window)].fillna({"view": ""})
    by_view = ends.pivot_table(trait, ["plant_id", "view"], "round")
    first, last = window
    change = by_view[last] - by_view[first] if first != last else by_view[last]
    plants = ends.assign(flagged=ends["qc"] != "", cut_off=has_flag(ends, "cut_off")).groupby(
        "plant_id"
    )
    facts = plants[["flagged", "cut_off"]].any().join(plants[["name", "unit"]].first())
    return facts.assign(value=change.groupby("plant_id").mean()).dropna(subset="value")


def _entries(plants: pd.DataFrame) -> pd.DataFrame:
    means = genotype_means(plants.rename(columns={"name": "genotype"})).drop(columns="plants")
    flags = plants.groupby("name")[["flagged", "cut_off"]].sum()
    return means.rename(columns={"genotype": "name"}).join(flags, on="name")


def replicate_column(rows: pd.DataFrame) -> str:
    """The unit that got the treatment: the tray, if each tray got just one of several."""
    if not {"tray", "treatment"} <= set(rows.columns) or rows["tray"].isna().all():
        return "plant_id"
    one_each = (rows.groupby("tray")["treatment"].nunique() == 1).all()
    return "tray" if one_each and rows["treatment"].nunique() > 1 else "plant_id"


def _obstacle(rows: pd.DataFrame, known: pd.DataFrame, window: Window | None) -> str:
    if known.empty:
        return "No image has a single plant, a round and a genotype; see the flags."
    if window:
        return "No plant has the same view in the first and the last round."
    if rows["plant_id"].is_unique:
        return "Each plant has one image, and they are from different rounds."
    return "The plants share no round. If a round took several days, add a round column."


def _rank(rows: pd.DataFrame, trait: str, ranked: str, replicate: str, treatment: str) -> Ranking:
    known = usable(rows).dropna(subset=[ranked, trait])
    window = shared_window(rows, trait, ranked) if len(known) else None
    if window and not SENSORS[rows["modality"].iloc[0]].grows:
        window = (window[1], window[1])
    entries, compared = pd.DataFrame(), set()
    if window:
        plants = _plant_values(
            known.assign(name=known[ranked], unit=known[replicate].fillna(known["plant_id"])),
            trait,
            window,
        )
        entries, compared = _entries(plants), set(plants.index)
    unit = replicate.removesuffix("_id")
    left_out = sorted(set(rows["plant_id"]) - compared)
    obstacle = "" if compared else _obstacle(rows, known, window)
    return Ranking(treatment, window if compared else None, unit, entries, left_out, obstacle)


def _compare(rows: pd.DataFrame, trait: str, direction: str | None) -> Comparison:
    ranked = "genotype" if "genotype" in rows and rows["genotype"].notna().any() else "plant_id"
    replicate = replicate_column(rows.dropna(subset=ranked))
    rows = rows.assign(treatment=rows["treatment"].fillna(NOT_GIVEN) if "treatment" in rows else "")
    rankings = [
        _rank(group, trait, ranked, replicate, str(treatment))
        for treatment, group in rows.groupby("treatment")
        if treatment != NOT_GIVEN or not has_flag(group, "no_metadata").all()
    ]
    measured = usable(rows).dropna(subset=trait)
    experiment, modality = rows[["experiment", "modality"]].iloc[0]
    return Comparison(experiment, modality, trait, direction, ranked, measured, rankings)


def _in_best_unit(rows: pd.DataFrame, name: str) -> str:
    """Millimetres, unless a camera among these has no scale."""
    trait = BY_NAME[name]
    if not trait.scalable or "mm_per_px" not in rows or rows["mm_per_px"].isna().all():
        return name
    unscaled = rows[name].notna() & rows["mm_per_px"].isna() & ~has_flag(rows, "no_scale")
    return name if unscaled.any() else trait.calibrated.name


def compare(traits: pd.DataFrame) -> list[Comparison]:
    """For photos, area, and height from the side; else the headline. Directions are never mixed."""
    comparisons = []
    for (_, experiment), (modality, sensor) in product(
        traits.groupby("experiment"), SENSORS.items()
    ):
        rows = experiment[experiment["modality"] == modality]
        side, top = seen_from(rows, "side"), seen_from(rows, "top")
        stray, size = has_flag(rows, "no_metadata"), sensor.headline or "area_px"
        wanted = [(size, "side", side), (size, "top", top), (size, None, ~side & ~top)]
        for name, direction, chosen in [("height_px", "side", side)] * (
            not sensor.headline
        ) + wanted:
            if chosen.any():
                trait = _in_best_unit(rows[chosen], name)
                if len(usable(rows[chosen & ~stray]).dropna(subset=trait)):
                    comparisons.append(_compare(rows[chosen], trait, direction))
    return comparisons


RANKING_COLUMNS = [
    *(
        "experiment",
        "modality",
        "trait",
        "view",
        "treatment",
        "measure",
        "first_round",
        "last_round",
    ),
    *("rank", "name", "value", "low", "high", "n", "replicate", "flagged", "cut_off"),
]


def ranking_table(comparisons: list[Comparison]) -> pd.DataFrame:
    parts = [
        ranking.entries.assign(
            experiment=comparison.experiment,
            modality=comparison.modality,
            trait=comparison.trait,
            view=comparison.direction,
            treatment=ranking.treatment,
            measure="gain" if ranking.is_gain else "value",
            first_round=ranking.window[0],
            last_round=ranking.window[1],
            rank=range(1, len(ranking.entries) + 1),
            replicate=ranking.replicate,
        )
        for comparison in comparisons
        for ranking in comparison.rankings
        if ranking.window
    ]
    return (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(
        columns=RANKING_COLUMNS
    )
