"""Compare each treatment with the reference, overall and within each genotype."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phytoflow.store.errors import InputError, counted, some
from phytoflow.tasks.analysis.curves import Numbers
from phytoflow.tasks.analysis.replicates import LABELS, CellMeans, complete

CONTROL_NAMES = [
    r"(control|ctrl|ctl|ck|mock|untreated|none|well ?watered|ww)",
    r"(.* )?(control|ctrl|mock|untreated|well ?watered|ww)( .*)?",
    r"0+(\.0*)?( ?[^\d. ].*)?",
]
"""The surest first."""
COLUMNS = [
    *("genotype", "treatment", "reference", "difference", "low", "high"),
    *("p", "p_adjusted", "n", "n_reference"),
]


@dataclass(frozen=True)
class Contrasts:
    table: pd.DataFrame
    """COLUMNS. The overall rows come first, with no genotype; n counts units."""
    tests: pd.DataFrame
    """term, F, df, df_residual, p. With under two genotypes, treatment is the only term."""
    notes: list[str]


def _reference(treatments: Sequence[str]) -> str:
    for pattern in CONTROL_NAMES:
        for name in treatments:
            if re.fullmatch(pattern, re.sub(r"[-_\s()]+", " ", str(name)).strip().casefold()):
                return name
    return treatments[0]


def _against_first(rows: Numbers) -> Numbers:
    return rows[1:] - rows[:1]


def _estimate(fit: CellMeans, rows: Sequence[Numbers]) -> pd.DataFrame:
    return fit.estimate(np.reshape(rows, (-1, len(fit.cells))))


def _compare(
    fit: CellMeans, treatments: Sequence[str], reference: str
) -> tuple[pd.DataFrame, dict[str, Numbers]]:
    """The table, and for each term the combinations of cells that are 0 if it has no effect."""
    cells = np.eye(len(fit.cells))
    place = fit.cells.reset_index().pivot(index="genotype", columns="treatment", values="index")
    counts = fit.cells.pivot(index="genotype", columns="treatment", values="n").fillna(0)
    parts, overall, interactions = [], [], []
    for treatment in treatments:
        pairs = place[[treatment, reference]].dropna().astype(int)
        rows = cells[pairs[treatment]] - cells[pairs[reference]]
        average = [rows.mean(axis=0)] if len(rows) else []
        compared = fit.replicates["genotype"].isin(pairs.index if len(rows) else place.index)
        units = fit.replicates[compared].groupby("treatment")["unit"].nunique()
        whole = _estimate(fit, average).reindex([0])
        whole = whole.assign(n=units[treatment], n_reference=units[reference])
        each = _estimate(fit, list(rows)).set_axis(pairs.index).reindex(place.index)
        each = each.assign(n=counts[treatment], n_reference=counts[reference]).reset_index()
        found = pd.concat([whole, each.iloc[: len(each) if len(each) > 1 else 0]])
        parts.append(found.assign(treatment=treatment, reference=reference))
        overall += average
        interactions.append(_against_first(rows))
    table = pd.concat(parts).sort_values("genotype", na_position="first", kind="stable")
    terms = {
        "genotype": _against_first(cells[place.dropna().to_numpy(int)].mean(axis=1)),
        "treatment": np.reshape(overall, (-1, len(cells))),
        "genotype × treatment": np.vstack(interactions),
    }
    if len(place) == 1:
        terms = {"treatment": terms["treatment"]}
    return table.reset_index(drop=True), terms


def _without_interaction(
    plants: pd.DataFrame, adjust: Sequence[str], term: str, other: str
) -> tuple[CellMeans, dict[str, float]]:
    fit = CellMeans(
        plants, [term], [plants[other].astype(object), *(plants[each] for each in adjust)]
    )
    return fit, fit.test(_against_first(np.eye(len(fit.cells))))


def _holm(p: "pd.Series[float]") -> "pd.Series[float]":
    """statsmodels' version runs the garbage collector, which takes longer than all the rest."""
    ranked = p.dropna().sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1)


def _notes(table: pd.DataFrame, tests: pd.DataFrame, adjust: Sequence[str]) -> list[str]:
    absent = (table["n"] == 0) | (table["n_reference"] == 0)
    single = (table["n"] == 1) | (table["n_reference"] == 1)
    estimated, tested = table["difference"].notna(), table["p"].notna()
    rivals = " or ".join(["genotype", *adjust])
    reasons = {
        "Not seen in both treatments, so left out of the overall difference and tests": absent,
        f"Not estimated, as treatment is confounded with {rivals}": ~estimated & ~absent,
        "Not tested, as one replicate gives no measure of noise": estimated & ~tested & single,
        "Not tested, as no spread is left to measure noise by": estimated & ~tested & ~single,
        "With one replicate, so the spread is taken from the other groups": tested & single,
    }
    names = (
        "treatment "
        + table["treatment"].astype(str)
        + (" in " + table["genotype"].astype(str)).fillna("")
    )
    notes = [
        f"{reason} ({counted(int(rows.sum()), 'comparison')}): {some(names[rows])}."
        for reason, rows in reasons.items()
        if rows.any()
    ]
    if len(untested := tests.loc[tests["p"].isna(), "term"]):
        notes.append(f"No test of {some(untested)}: too few replicates, or confounded effects.")
    return notes


def contrasts(plants: pd.DataFrame, adjust: Sequence[str] = ()) -> Contrasts:
    """An overall difference weighs alike the genotypes that were seen in both treatments."""
    if plants["genotype"].isna().all():
        plants = plants.assign(genotype="")
    plants, notes = complete(plants, LABELS, adjust)
    treatments = sorted(plants["treatment"].unique())
    if len(treatments) < 2:
        cause = f"the plants with usable values have {counted(len(treatments), 'treatment')}"
        raise InputError("Treatments", cause, "Give two or more in the metadata's treatment column")
    treatments.remove(reference := _reference(treatments))
    fit = CellMeans(plants, LABELS, [plants[name] for name in adjust])
    table, terms = _compare(fit, treatments, reference)
    tests = {term: fit.test(combinations) for term, combinations in terms.items()}
    if not fit.residual.df and len(terms.get("genotype × treatment", ())):
        notes.append(
            "No genotype is replicated within a treatment, so genotype × treatment stands in for "
            "noise in the overall tests."
        )
        _, tests["genotype"] = _without_interaction(plants, adjust, "genotype", "treatment")
        fit, tests["treatment"] = _without_interaction(plants, adjust, "treatment", "genotype")
        level = pd.get_dummies(fit.cells["treatment"], dtype=float)
        overall = _estimate(
            fit, [(level[each] - level[reference]).to_numpy() for each in treatments]
        )
        table.update(overall)
    table = table.rename(columns={"value": "difference"}).reindex(columns=COLUMNS)
    table["p_adjusted"] = _holm(table["p"])
    summary = pd.DataFrame.from_dict(tests, orient="index").reset_index(names="term")
    table = table.astype({"n": int, "n_reference": int})
    return Contrasts(table, summary, notes + _notes(table, summary, adjust))
