"""Number the imaging rounds, from their labels or from when the photos were taken."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from phytoflow.store.errors import InputError, some

# A dash after a letter, as in day-3, joins words; only a leading one is a minus.
NUMBERED = re.compile(r"(?P<before>[^\d]*?)(?P<number>(?:^[-−])?\d+(?:\.\d+)?)(?P<after>[^\d]*)")
ROUND_IN_NAME = (
    r"(?i)(?<![^\W_])((?:day|d|week|wk|round|das|dap|dpi)[-_ ]?\d+"
    r"|(?:(?<![^\W_])-)?\d+(?:das|dap|dpi))(?![^\W_])"
)
RETAKE_WITHIN = pd.Timedelta(minutes=4)
MAX_SHARE_OF_RETURNS = 0.2


def round_number(label: str) -> float | None:
    """3 for "3", "R03" and "day-3"; -1 for "-01dpi"."""
    found = NUMBERED.fullmatch(label)
    return float(found["number"].replace("−", "-")) if found else None


def _series(fields: pd.DataFrame) -> "pd.Series[int]":
    """A number for each plant, modality and view."""
    return fields.groupby(["experiment", "plant_id", "modality", "view"], dropna=False).ngroup()


def _from_times(fields: pd.DataFrame) -> "pd.Series[float]":
    """A round is a day; or the nth visit of a day, if plants are as a rule imaged more often."""
    timed = fields.dropna(subset="time").sort_values("time")
    timed = timed.assign(series=_series(timed), day=timed["time"].dt.normalize())
    gap = timed.groupby(["series", "day"])["time"].diff()
    returns = gap > RETAKE_WITHIN
    often = returns.sum() > MAX_SHARE_OF_RETURNS * (returns | gap.isna()).sum()
    visit = (returns & often).groupby([timed["series"], timed["day"]]).cumsum()
    occasion = timed.assign(visit=visit).groupby(["day", "visit"]).ngroup()
    return (
        occasion.groupby(timed["experiment"])
        .rank(method="dense")
        .reindex(fields.index)
        .astype(float)
    )


def _from_labels(fields: pd.DataFrame, source: str | Path) -> "pd.Series[float]":
    labels = fields["round"].dropna().unique()
    # T-1 beside T1 means that the dash is a minus after all, or a slip.
    forms = {
        (
            re.sub(r"[\W_]|s$", "", found["before"] + found["after"]).casefold(),
            found["before"].endswith("-"),
        )
        if found
        else None
        for found in map(NUMBERED.fullmatch, labels)
    }
    if None not in forms and len(forms - {("", False)}) <= 1:
        return fields["round"].map(round_number, na_action="ignore").astype(float)
    starts = fields.groupby("round")["time"].min()
    if len(labels) > 1 and starts.isna().any():
        fix = "Number them, give their dates, or pass --column round= to ignore them"
        raise InputError(source, f"the rounds {some(labels)} have no clear order", fix)
    return fields["round"].map(starts.rank(method="first", na_option="top"))


def number_rounds(fields: pd.DataFrame, source: str | Path) -> "pd.Series[float]":
    """NaN where the round is not known. `fields` is indexed by the photo's name."""
    if fields["round"].notna().any():
        rounds = _from_labels(fields, source)
        that_day = rounds.groupby([fields["experiment"], fields["time"].dt.normalize()])
        return rounds.fillna(that_day.transform("first").where(that_day.transform("nunique") == 1))
    if fields["time"].notna().any():
        return _from_times(fields)
    repeated = _series(fields).duplicated(keep=False)
    if not repeated.any():
        return pd.Series(1.0, fields.index)
    # Several photos of a plant may be weeks apart, so they are never just averaged.
    labels = fields.index.to_series().str.findall(ROUND_IN_NAME).str[-1].astype("str")
    if labels.nunique() > 1:
        with suppress(InputError):
            return _from_labels(fields.assign(round=labels), source)
    return pd.Series(float("nan"), fields.index)
