from datetime import date

import numpy as np
import pandas as pd
import pytest

from phytoflow.store.errors import InputError
from phytoflow.store.plans import Period
from phytoflow.tasks.analysis.bases import from_usual_base
from phytoflow.tasks.analysis.periods import on_timeline, resolve_period
from phytoflow.tasks.reports.wording import round_labels

MAY = pd.Timestamp("2024-04-30")


def imaged(**days):
    rows = pd.DataFrame(
        [(plant, day) for plant in days for day in days[plant]], columns=["plant_id", "on"]
    )
    time = MAY + pd.to_timedelta(rows["on"], unit="D")
    return rows.assign(time=time, round=rows["on"].astype(float), das=np.nan, qc="")


def window(rows, **period):
    rows = on_timeline(rows, Period(**period))
    span = resolve_period(Period(**period), rows, True, round_labels(rows))
    return span.first, span.last


WEEKLY = imaged(a=[1, 8, 15, 22, 29], b=[1, 8, 15, 22], c=[1, 8, 15, 22])


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ({}, (1, 22)),
        ({"last_days": 14}, (8, 22)),
        ({"first_days": 7}, (1, 8)),
        ({"last_rounds": 2}, (15, 22)),
        ({"start": date(2024, 5, 9)}, (8, 22)),
        ({"rounds": (None, 15)}, (1, 15)),
    ],
)
def test_periods_count_from_the_rounds_that_most_plants_share(period, expected):
    assert window(WEEKLY, **period) == expected


@pytest.mark.parametrize("period", [{"start": date(2024, 7, 1)}, {"last_days": 1}, {"das": (1, 9)}])
def test_a_period_that_the_images_do_not_cover_is_refused(period):
    with pytest.raises(InputError):
        window(WEEKLY, **period)


def test_plants_that_are_imaged_on_alternate_days_share_rounds_and_keep_their_days():
    rows = imaged(a=[1, 8, 15], b=[2, 9, 17])
    assert window(rows) == (1, 15)
    assert list(on_timeline(rows, Period())["day"]) == [0, 7, 14, 1, 8, 16]


def test_days_after_sowing_align_plants_that_were_sown_apart():
    rows = imaged(a=[1, 8, 15], b=[8, 15, 22])
    rows["das"] = [10.0, 17, 24] * 2
    assert window(rows, das=(10, 24)) == (10, 24)


@pytest.mark.parametrize(
    ("bases", "heights"),
    [
        ([600, 600, 620, 600], [100] * 4),
        ([600, 600, 680, 600], [100, 100, 180, 100]),
        ([560, 600, 620, 580], [60, 100, 120, 80]),
    ],
)
def test_a_leaf_before_the_pot_is_no_growth_but_a_moved_pot_keeps_its_base(bases, heights):
    rows = pd.DataFrame(
        {"base_y_px": bases, "bbox_top_px": 500, "height_above_frame_px": 200}, dtype=float
    )
    rows = rows.assign(
        experiment="e", modality="rgb", plant_id="a", view="side", height_px=rows["base_y_px"] - 500
    )
    assert list(from_usual_base(rows)["height_px"]) == pytest.approx(heights)
