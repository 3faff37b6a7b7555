"""Broad-sense heritability, from variance components by Henderson's method III."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtri

from phytoflow.store.errors import InputError, counted, some
from phytoflow.tasks.analysis.replicates import (
    CONFIDENCE,
    LABELS,
    CellMeans,
    blend,
    complete,
    fit_genotypes,
)

FEW_GENOTYPES = 10


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Heritability:
    single: Estimate
    """Of one replicate: genetic / (genetic + interaction + residual)."""
    of_means: Estimate
    """Of a genotype's mean over its replicates and treatments."""
    genetic_variance: float
    interaction_variance: float | None
    """Genotype × treatment; None where the design cannot tell it from the residual."""
    residual_variance: float
    genotypes: int
    mean_replicates: float
    means: pd.DataFrame
    """Highest first: genotype, blue, standard_error, blup (on the trait's scale) and n."""
    notes: list[str]


def _means(fit: CellMeans, genetic: float, interaction: float, residual: float) -> pd.DataFrame:
    found = fit.estimate(np.eye(len(fit.cells)))
    treatments = fit.replicates.groupby("genotype")["treatment"].nunique(dropna=False).to_numpy()
    noise = interaction / treatments + residual / fit.cells["n"]
    weight = (1 / (genetic + noise)).where(found["value"].notna())
    centre = (weight * found["value"]).sum() / weight.sum(min_count=1)
    blup = centre + genetic * weight * (found["value"] - centre)
    means = fit.cells.assign(blue=found["value"], standard_error=found["error"], blup=blup)
    means = means[["genotype", "blue", "standard_error", "blup", "n"]]
    return means.sort_values("blue", ascending=False, kind="stable", ignore_index=True)


def _refusal(cause: str, fix: str) -> InputError:
    return InputError("Heritability", cause, fix)


def heritability(plants: pd.DataFrame, adjust: Sequence[str] = ()) -> Heritability:
    """Treatment and `adjust` are fixed effects. The intervals invert the F test of genotype."""
    plants, notes = complete(plants, ["genotype"], adjust)
    if (genotypes := plants["genotype"].nunique()) < 2:
        cause = f"the plants with usable values have {counted(genotypes, 'genotype')}"
        raise _refusal(cause, "Give two or more in the metadata's genotype column")
    additive, fixed = fit_genotypes(plants, adjust)
    if additive.cells["n"].max() == 1:
        cause = "with one replicate of each genotype, it cannot tell genotypes from noise"
        raise _refusal(cause, "Grow each genotype in two or more pots or trays")
    null, full = CellMeans(plants, [], fixed), CellMeans(plants, LABELS, fixed)
    among, crossed = null.residual - additive.residual, additive.residual - full.residual
    if not among.df or np.isnan(additive.residual.value):
        cause = "the replicates do not vary" if additive.residual.df else "no replicates are spare"
        cause = cause if among.df else f"genotype is confounded with {some(['treatment', *adjust])}"
        raise _refusal(cause, "Adjust for less, or choose another trait")

    interaction = 0.0 if crossed.df and full.residual.df else None
    residual = error = additive.residual.value
    df = float(additive.residual.df)
    if crossed.value > full.residual.value:  # Otherwise it is estimated as 0, and pooled.
        size = additive.exposure(LABELS) / crossed.df
        residual = full.residual.value
        interaction = (crossed.value - residual) / size
        share = (null.exposure(LABELS) - additive.exposure(LABELS)) / among.df / size
        error, df = (each.item() for each in blend(np.array(share), crossed, full.residual))
    replicates = null.exposure(["genotype"]) / among.df
    tails = fdtri(among.df, df, [(1 + CONFIDENCE) / 2, (1 - CONFIDENCE) / 2])
    genetic = np.maximum(among.squares / among.df / np.array([1, *tails]) - error, 0) / replicates
    means = _means(additive, genetic[0], interaction or 0, residual)

    if interaction is None and plants["treatment"].nunique() > 1:
        notes.append("Genotype × treatment cannot be estimated here, so it is not set apart.")
    if len(replicated := additive.replicates) < len(plants):
        counts = f"{counted(len(plants), 'plant')} make {counted(len(replicated), 'replicate')}"
        notes.append(f"Plants of one genotype in one tray are averaged: {counts}.")
    if len(lost := means.loc[means["blue"].isna(), "genotype"]):
        notes.append(f"No mean, being confounded with a block or a treatment: {some(lost)}.")
    if not genetic[0]:
        notes.append("The genotypes differ no more than noise would make them.")
    if genotypes < FEW_GENOTYPES:
        notes.append(f"With only {genotypes} genotypes, this says little about any others.")
    return Heritability(
        single=Estimate(*(genetic / (genetic + (interaction or 0) + residual)).tolist()),
        of_means=Estimate(*(genetic / (genetic + error / replicates)).tolist()),
        genetic_variance=float(genetic[0]),
        interaction_variance=interaction,
        residual_variance=residual,
        genotypes=genotypes,
        mean_replicates=len(replicated) / genotypes,
        means=means,
        notes=notes,
    )
