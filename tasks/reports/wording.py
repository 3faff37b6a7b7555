"""How traits, rounds and numbers are written for people."""

import math
from collections.abc import Iterator

import pandas as pd

from phytoflow.store.errors import some
from phytoflow.tasks.analysis.ranking import Comparison
from phytoflow.tasks.sensors.registry import BY_NAME


def trait_word(trait: str) -> str:
    return BY_NAME[trait].word.replace("fv_fm", "Fv/Fm").replace("_", " ")


def trait_label(word: str, unit: str) -> str:
    return f"{word.replace('_', ' ').capitalize()} ({unit})"


def number(value: float) -> str:
    if math.isnan(value):
        return "–"
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")


def round_times(rows: pd.DataFrame) -> "pd.Series[pd.Timestamp] | None":
    """When each round took place, or None unless that is known and in the rounds' order."""
    times = rows.groupby("round")["time"].median()
    ordered = times.notna().all() and times.is_monotonic_increasing and times.is_unique
    return times if ordered else None


def round_labels(rows: pd.DataFrame) -> dict[float, str]:
    times = round_times(rows)
    if times is None:
        return {each: f"round {each:g}" for each in rows["round"].dropna().unique()}
    layout = "%Y-%m-%d" if times.dt.date.is_unique else "%Y-%m-%d %H:%M"
    return dict(zip(times.index, times.dt.strftime(layout), strict=True))


def ranking_lines(comparison: Comparison) -> Iterator[str]:
    """A line for each treatment, with its window, its leaders and who was left out."""
    labels = round_labels(comparison.rows)
    for ranking in comparison.rankings:
        subject = comparison.trait + (ranking.treatment and f" in treatment {ranking.treatment}")
        if not ranking.window:
            yield f"{subject}: not ranked. {ranking.obstacle}"
            continue
        first, last = (labels[end] for end in ranking.window)
        when = f"gain from {first} to {last}" if ranking.is_gain else f"at {last}"
        entries = zip(*(ranking.entries[name] for name in ("name", "value", "n")), strict=True)
        leaders = some(f"{name} {number(value)} (n={count})" for name, value, count in entries)
        left_out = f"; left out: {some(ranking.left_out)}" if ranking.left_out else ""
        yield f"{subject}, {when}: {leaders}{left_out}"
