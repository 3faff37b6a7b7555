"""Rank genotypes within each treatment, over the rounds that they share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from phytoflow.tasks.traits.quality import has_flag, seen_from

MIN_SHARE_OF_GENOTYPES = 0.9
"""With under ten genotypes this means all; in a large panel, a few losses do not end the window."""
MIN_SHARE_OF_PLANTS = 0.5
CONFIDENCE = 0.95
NOT_GIVEN = "(not given)"


@dataclass(frozen=True)
class Ranking:
    treatment: str
    """Empty if the experiment has no treatments."""
    window: tuple[float, float] | None
    """The first and the last shared round; they are equal if only one is shared."""
    replicate: str
    entries: pd.DataFrame
    """Best first: name, value, low, high, n, flagged, cut_off."""
    left_out: list[str]
    """The plants with no usable value at an end of the window."""

    @property
    def is_gain(self) -> bool:
        return self.window is not None and self.window[0] != self.window[1]


@dataclass(frozen=True)
class Comparison:
    """One trait in one experiment, seen from one direction."""

    experiment: str
    trait: str
    direction: str | None
    ranked: str
    """The column that is ranked: genotype, or plant_id where no genotypes are known."""
    rows: pd.DataFrame
    """The usable rows."""
    rankings: list[Ranking]


def usable(rows: pd.DataFrame) -> pd.DataFrame:
    """Doubtful rows stay in: leaving out each plant that shrank would hide a drought."""
    unusable = has_flag(rows, "unreadable", "empty", "several_plants")
    return rows[~unusable & rows["round"].notna()]


def shared_window(rows: pd.DataFrame, ranked: str) -> tuple[float, float] | None:
    by_round = rows.groupby("round")
    shared = (by_round[ranked].nunique() >= MIN_SHARE_OF_GENOTYPES * rows[ranked].nunique()) & (
        by_round["plant_id"].nunique() >= MIN_SHARE_OF_PLANTS * rows["plant_id"].nunique()
    )
    rounds = shared.index[shared]
    return (float(rounds.min()), float(rounds.max())) if len(rounds) else None


def _plant_values(rows: pd.DataFrame, trait: str, window: tuple[float, float]) -> pd.DataFrame:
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
    replicates = plants.groupby(["name", "unit"])["value"].mean().groupby("name")
    mean, count = replicates.mean(), replicates.count()
    margin = replicates.std() / np.sqrt(count) * stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    entries = pd.DataFrame({"value": mean, "low": mean - margin, "high": mean + margin, "n": count})
    entries = entries.join(plants.groupby("name")[["flagged", "cut_off"]].sum())
    return entries.sort_values("value", ascending=False, kind="stable").reset_index()


def _replicate(rows: pd.DataFrame) -> str:
    """The unit that got the treatment: the tray, if each tray got just one of several."""
    if not {"tray", "treatment"} <= set(rows.columns) or rows["tray"].isna().any():
        return "plant_id"
    one_each = (rows.groupby("tray")["treatment"].nunique() == 1).all()
    return "tray" if one_each and rows["treatment"].nunique() > 1 else "plant_id"


def _rank(rows: pd.DataFrame, trait: str, ranked: str, replicate: str, treatment: str) -> Ranking:
    known = usable(rows).dropna(subset=ranked)
    window = shared_window(known, ranked)
    entries, compared = pd.DataFrame(), set()
    if window:
        plants = _plant_values(
            known.assign(name=known[ranked], unit=known[replicate]), trait, window
        )
        entries, compared = _entries(plants), set(plants.index)
    unit = replicate.removesuffix("_id")
    return Ranking(treatment, window, unit, entries, sorted(set(rows["plant_id"]) - compared))


def _compare(rows: pd.DataFrame, trait: str, direction: str | None) -> Comparison:
    ranked = "genotype" if "genotype" in rows and rows["genotype"].notna().any() else "plant_id"
    replicate = _replicate(rows.dropna(subset=ranked))
    rows = rows.assign(treatment=rows["treatment"].fillna(NOT_GIVEN) if "treatment" in rows else "")
    rankings = [
        _rank(group, trait, ranked, replicate, str(treatment))
        for treatment, group in rows.groupby("treatment")
    ]
    return Comparison(rows["experiment"].iloc[0], trait, direction, ranked, usable(rows), rankings)


def compare(traits: pd.DataFrame) -> list[Comparison]:
    """Height and area from the side, and area from above. Directions are never mixed."""
    height, area = ("height_mm", "area_mm2") if "area_mm2" in traits else ("height_px", "area_px")
    comparisons = []
    for _, rows in traits.groupby("experiment"):
        side, top = seen_from(rows, "side"), seen_from(rows, "top")
        for trait, direction, chosen in [
            (height, "side", side),
            (area, "side", side),
            (area, "top", top),
            (area, None, ~side & ~top),
        ]:
            if len(usable(rows[chosen])):
                comparisons.append(_compare(rows[chosen], trait, direction))
    return comparisons


RANKING_COLUMNS = [
    *("experiment", "trait", "view", "treatment", "measure", "first_round", "last_round"),
    *("rank", "name", "value", "low", "high", "n", "replicate", "flagged", "cut_off"),
]


def ranking_table(comparisons: list[Comparison]) -> pd.DataFrame:
    parts = [
        ranking.entries.assign(
            experiment=comparison.experiment,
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
