"""What a run on images gives back, and how it is put in a few lines."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import counted
from phytoflow.tasks.analysis.ranking import Comparison
from phytoflow.tasks.reports.wording import ranking_lines
from phytoflow.tasks.traits.definitions import FLAGS
from phytoflow.tasks.traits.quality import flag_counts

MAX_RANKINGS = 8


def unreadable_facts(causes: Mapping[str, str]) -> list[tuple[str, str]]:
    count = [("Unreadable", counted(len(causes), "image"))] if causes else []
    return count + [("", f"{name}: {cause}") for name, cause in causes.items()]


def _leaders(comparisons: list[Comparison]) -> list[tuple[str, str]]:
    """The first comparison of each experiment, if there are genotypes to rank."""
    firsts = {each.experiment: each for each in reversed(comparisons)}
    lines = [
        ("Ranking", f"{name}: {line}" if len(firsts) > 1 else line)
        for name, comparison in sorted(firsts.items())
        if comparison.ranked == "genotype"
        for line in ranking_lines(comparison)
    ]
    return lines[:MAX_RANKINGS]


@dataclass(frozen=True)
class Indexed:
    run_id: str
    understood: list[tuple[str, str]]

    @property
    def facts(self) -> list[tuple[str, object]]:
        return [*self.understood, ("Run", self.run_id)]


@dataclass(frozen=True)
class RunResult:
    run_id: str
    traits: pd.DataFrame
    ranking: pd.DataFrame
    comparisons: list[Comparison]
    """The rankings in full: their windows, and the plants that were left out."""
    report: Path
    unreadable: dict[str, str]
    """The cause, by the image's name."""
    segmented: int
    """How many images the model had to look at; the other masks were there already."""
    measured: int
    joined: dict[str, pd.DataFrame]
    """By plant and round: `combined`, if there are several modalities, and any `spectra`."""

    @property
    def facts(self) -> list[tuple[str, object]]:
        usable = self.traits["image"].nunique() - len(self.unreadable)
        work = f"{self.segmented} segmented now, {usable - self.segmented} reused"
        noun = "row" if "cell" in self.traits else "image"
        flags = [
            (
                "Flagged",
                f"{flag}, {counted(count, noun)}. {FLAGS[flag]}",
            )
            for flag, count in flag_counts(self.traits).items()
            if count and flag != "unreadable"
        ]
        return [
            ("Done", f"{counted(usable, 'image')}: {work}"),
            *unreadable_facts(self.unreadable),
            *flags,
            *_leaders(self.comparisons),
            ("Traits", self.report.with_name("traits.csv")),
            *(("", self.report.with_name(f"{name}.csv")) for name in self.joined),
            ("Report", self.report),
            ("Run", self.run_id),
        ]
