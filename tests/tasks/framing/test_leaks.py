import json

import numpy as np
import pandas as pd
import pytest
from made_up import emptied, epidemic, framed, trial, widened

import phytoflow

TABLE = trial(300, empty=0)
MASS, RNG = TABLE.mass, np.random.default_rng(0)
SHARE = RNG.uniform(0.2, 0.8, len(TABLE))
LONG = epidemic()


def withheld(table, folder, target="mass", **options):
    return set(framed(table, folder, target=target, **options).withheld)


@pytest.mark.parametrize(
    "columns",
    [
        {"leak": MASS * 1000},
        {"leak": np.log(MASS)},
        {"leak": np.select([MASS < 24, MASS < 30], ["light", "usual"], "heavy")},
        {"leak": (MASS * SHARE * 10).round(2), "plants": SHARE * 10},
        {"leak": MASS - SHARE * 8, "roots": SHARE * 8},
        {"leak": [f"S-{number}" for number in RNG.permutation(len(TABLE))]},
        {"leak": np.arange(len(TABLE)) + 1},
        {"leak": np.arange(len(TABLE)) * 10 + 5000},
    ],
    ids=["unit", "log", "bins", "ratio", "sum", "name", "row number", "counter"],
)
def test_restatements_identifiers_and_row_order_are_withheld(tmp_path, columns):
    assert withheld(TABLE.assign(**columns), tmp_path) == {"leak"}


def test_what_gives_a_class_away_is_withheld(tmp_path):
    ill = RNG.random(len(TABLE)) < 0.3
    table = TABLE.assign(
        ill=ill * 1,
        as_text=np.where(ill, "pos", "neg"),
        severity=ill * SHARE,
        lesion=np.where(ill, SHARE, np.nan),
        symptom=ill ^ (RNG.random(len(TABLE)) < 0.08),
    )
    assert withheld(table, tmp_path, "ill") == {"as_text", "severity", "lesion"}


def test_strong_predictors_are_kept(tmp_path):
    table = TABLE.assign(volume=MASS + RNG.normal(0, 0.7, len(TABLE))).sort_values("height")
    problem = framed(table, tmp_path, target="mass")
    assert not problem.withheld and "volume follows the target very closely" in problem.notes[0]
    separated = TABLE.assign(mass=MASS + 60 * (TABLE.treatment == "wet"))
    assert not withheld(separated, tmp_path)


def test_the_user_can_overrule_either_way(tmp_path):
    table = TABLE.assign(leak=MASS * 2)
    assert withheld(table, tmp_path, keep=["leak"], withhold=["colour"]) == {"colour"}


def test_a_column_that_the_rows_to_predict_lack_is_withheld(tmp_path):
    asked = TABLE.index < 40
    table = emptied(emptied(TABLE, "mass", asked), "colour", asked)
    assert withheld(table, tmp_path) == {"colour"}


def test_a_forecast_sees_no_outcome_of_its_own_period_or_later(tmp_path):
    vigour = LONG.assign(vigour=RNG.normal(size=len(LONG)) - LONG.sick)
    wide = widened(LONG).merge(widened(vigour, "vigour"))
    late = {"sick_2021", "sick_2022", "vigour_2020", "vigour_2021", "vigour_2022"}
    assert withheld(wide, tmp_path, "sick_2020") == late

    long = vigour.assign(rain=LONG.year % 7, severity=LONG.sick + RNG.normal(size=len(LONG)))
    problem = framed(long, tmp_path, "Which will be sick in 2022?")
    assert set(problem.past_only) == {"vigour", "severity"} and "rain" in problem.predictors
    ahead = framed(emptied(long, "sick", long.year == 2022), tmp_path, "Which will be sick?")
    assert ahead.past_only == ["severity"] and "vigour" in ahead.notes[0]


@pytest.mark.parametrize(
    ("name", "leaks", "fair"),
    [
        ("chickpea-ascochyta", {"infected_plants"}, {"total_plants", "distance"}),
        ("olive-xylella", {"Res_qPCR", "Class_FEB_17", "GRID_CODE"}, {"NDVI", "TC"}),
        ("vineyard-esca", set(), {"X2016"}),
    ],
)
def test_published_tables(table_sets, name, leaks, fair):
    task = json.loads((table_sets / name / "task.json").read_text())
    problem = phytoflow.frame(
        table_sets / name / "full.csv", task["question"], target=task["target"], quiet=True
    )
    assert leaks <= problem.withheld.keys()
    assert fair <= {*problem.predictors, *problem.wide} - problem.withheld.keys()


def test_what_was_computed_from_the_target_is_withheld(tmp_path):
    table = TABLE.assign(hybrid=[f"H{each % 15}" for each in TABLE.index])
    table["relative"] = (
        100
        * (MASS + 9 * (table.treatment == "wet"))
        / MASS.groupby(table.treatment).transform("max") ** 3
    )
    table["overall"] = MASS.groupby(table.hybrid).transform("mean")
    assert withheld(table, tmp_path) == {"relative", "overall"}

    wide = widened(LONG)
    years = wide.filter(like="sick")
    wide = wide.assign(
        total=years.sum(axis=1),
        onset=2023 - years.sum(axis=1).replace(0, np.nan),
        soil=RNG.random(324),
    )
    assert withheld(wide, tmp_path, "sick_2021") == {"total", "onset", "sick_2022"}

    day = (100 + MASS).round()
    bloom = pd.to_datetime((2000 + TABLE.index % 9).astype(str)) + pd.to_timedelta(
        day.to_numpy(), "D"
    )
    assert withheld(TABLE.assign(mass=day, bloom=bloom), tmp_path) == {"bloom"}


def test_two_digit_years_hide_the_future_too(tmp_path):
    wide = widened(LONG).rename(columns=lambda name: name.replace("_20", ""))
    problem = framed(wide, tmp_path, "Predict sick20 from earlier surveys.")
    assert (problem.column, set(problem.withheld)) == ("sick20", {"sick21", "sick22"})
