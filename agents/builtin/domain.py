"""The features that a plant scientist would think of for a problem, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from phytoflow.agents.memory import Brief
from phytoflow.store.studies import Call

MANY_LEVELS = 30
UNRELATED = 0.1


@dataclass(frozen=True)
class Idea:
    call: Call
    why: str
    shows_as: str
    """Part of the name of a feature that it makes."""
    topic: str
    """A pattern for the words of papers that bear on it."""


def call(name: str, **options: Any) -> Call:
    return Call(name=name, options=options)


SPREAD = r"spatial|aggregat|neighbo|dispers|spread|distance"
PAST = r"previous|earlier|progress|persist|temporal|histor"
SPECTRAL = r"reflectance|spectr|wavelength|pigment"
GENETIC = r"genotyp|cultivar|variet|resistan|herita"
SEASONAL = r"season|weather|rain|temperature|phenolog"


def past_tells(brief: Brief) -> bool:
    """It does not where each year's trial is laid out anew, on the same rows and columns."""
    persistence, profile = brief.profile.persistence, brief.profile
    unrelated = persistence is not None and persistence < UNRELATED and profile.rows > 1000
    return brief.problem.validation.history and not (unrelated and brief.problem.roles.time)


def _from_the_past(brief: Brief) -> Iterator[Idea]:
    problem, past = brief.problem, brief.profile.varying[:8]
    if brief.profile.periods > 3 and (
        curves := past
        + [problem.target]
        * (
            problem.outcome.kind == "number"
            and not problem.outcome.classes
            and bool(brief.profile.persistence)
        )
    ):
        yield Idea(
            call("growth", columns=curves),
            "Add growth rates: the pace so far says more than one size.",
            " recent slope",
            r"growth|biomass",
        )
    if problem.validation.split == "time" and problem.outcome.kind == "number":
        yield Idea(
            call("history", relative=True),
            "Judge each unit against its own year, since years differ.",
            " relative lag",
            PAST,
        )
    if problem.roles.place:
        relative = problem.outcome.kind == "number"
        yield Idea(
            call("neighbours", relative=relative),
            "Add neighbour pressure at several radii: soil and disease come in patches.",
            "neighbours within",
            SPREAD,
        )


def ideas(brief: Brief) -> Iterator[Idea]:
    problem, profile = brief.problem, brief.profile
    roles, validation = problem.roles, problem.validation
    forecast = validation.split == "time"
    if past_tells(brief):
        yield from _from_the_past(brief)
    if roles.place and not forecast:
        yield Idea(
            call("nearby"),
            "Add the nearest sampled rows' values, which carry the local conditions.",
            " nearest",
            SPREAD,
        )
        if validation.split == "spatial":
            yield Idea(
                call("coordinates"), "Follow the field's own axes.", "position along", SPREAD
            )
    if roles.place and len(problem.outcome.classes) == 2 and (past_tells(brief) or not forecast):
        yield Idea(
            call("nearest_case"),
            "Add the distance to the nearest case: inoculum thins out with it.",
            "nearest case",
            SPREAD,
        )
    if roles.time:
        yield Idea(
            call("calendar"),
            "Count time within each season, so that seasons can be compared.",
            "since first visit",
            SEASONAL,
        )
    settings = [
        name
        for name in profile.groupings
        if 2 < profile.levels.get(name, 0) <= min(MANY_LEVELS * 10, profile.rows / 8)
    ]
    factors = [
        name
        for name, count in profile.levels.items()
        if count > MANY_LEVELS or (forecast and count > 5)
    ]
    for name in factors[:3]:
        within = (
            ["period", "time"] if forecast else [other for other in settings if other != name][:1]
        )
        yield Idea(
            call("group_means", by=name, within=within),
            f"Estimate each {name}'s own effect, out of fold.",
            f"{name} effect" if within else f"{name} mean of",
            GENETIC,
        )
    if roles.unit and validation.split == "random":
        yield Idea(
            call("group_means", by="unit", within="period"),
            "Use the unit's other rows.",
            "unit effect",
            PAST,
        )
    if settings and not forecast and len(profile.columns) - len(profile.levels) > 1:
        by = "group" if validation.split == "group" and len(validation.group) == 1 else ()
        yield Idea(
            call("deviations", within=settings[0], by=by),
            f"Compare each trait with its mean in the same {settings[0]}.",
            f" within {settings[0]}",
            SEASONAL,
        )
    for name, series in problem.series.items():
        if series.kind == "curve":
            yield Idea(
                call("curves", series=name),
                f"Sum {name} up as a growth curve.",
                f"{name} slope",
                r"growth|biomass",
            )
        elif series.kind == "spectrum":
            yield Idea(
                call("spectra", series=name, method="snv derivative"),
                "Take the spectrum's derivative, which removes scatter and baseline.",
                "snv derivative",
                SPECTRAL,
            )
