import pandas as pd
import pytest
from scipy import stats

from phytoflow.tasks.analysis.ranking import compare


def table(series, **columns):
    """`series` gives each plant's heights by round; a plant's first letter is its genotype."""
    rows = pd.DataFrame(
        {"plant_id": plant, "genotype": plant[0], "round": number, "height_px": height}
        for plant, heights in series.items()
        for number, height in enumerate(heights)
        if height is not None
    )
    defaults = {
        "experiment": "e",
        "modality": "rgb",
        "view": "side",
        "qc": "",
        "area_px": rows.height_px,
    }
    return rows.assign(**defaults | columns)


def heights(rows):
    return compare(rows)[0].rankings


def test_a_plant_that_stays_longer_does_not_win_by_it():
    [ranking] = heights(table({"A1": [10, 30], "A2": [10, 34], "B1": [10, 20, 500]}))
    assert ranking.window == (0, 1)
    assert ranking.entries.set_index("name").value.to_dict() == {"A": 22, "B": 10}


def test_intervals_are_students_and_need_replicates():
    [ranking] = heights(table({"A1": [0, 20], "A2": [0, 24], "A3": [0, 31], "B1": [0, 5]}))
    best, single = ranking.entries.itertuples()
    expected = stats.ttest_1samp([20, 24, 31], 0).confidence_interval()
    assert (best.n, best.low, best.high) == pytest.approx((3, *expected))
    assert single.n == 1 and pd.isna(single.low)


def test_one_dead_plant_is_named_and_does_not_shorten_the_window():
    rows = table({"A1": [1, 2, 3], "A2": [1, 2, 0], "B1": [1, 2, 5]})
    rows.loc[rows.height_px == 0, "qc"] = "empty"
    [ranking] = heights(rows)
    assert (ranking.window, ranking.left_out) == ((0, 2), ["A2"])


def test_views_are_not_replicates_and_are_compared_with_themselves():
    front = table({"A1": [10, 20]})
    rows = pd.concat(
        [front, table({"A1": [30, 44]}, view="side_90"), table({"A1": [None, 900]}, view="side_45")]
    )
    [entry] = heights(rows)[0].entries.itertuples()
    assert (entry.value, entry.n) == (12, 1)


def test_the_tray_is_the_replicate_when_it_got_the_treatment():
    series = {"A1": [0, 1], "A2": [0, 3], "A3": [0, 8], "A4": [0, 5]}
    trays = {"A1": "x", "A2": "x", "A3": "y", "A4": "z"}
    rows = table(series, tray=lambda rows: rows.plant_id.map(trays))
    _, wet = heights(rows.assign(treatment=rows.tray.map({"x": "wet", "y": "wet", "z": "dry"})))
    assert (wet.replicate, wet.entries.n[0], wet.entries.value[0]) == ("tray", 2, 5)


def test_one_round_compares_sizes_and_no_shared_round_compares_nothing():
    [single] = heights(table({"A1": [4], "B1": [9]}))
    assert not single.is_gain and list(single.entries.name) == ["B", "A"]
    [apart] = heights(table({"A1": [4, None], "B1": [None, 9]}))
    assert apart.window is None and apart.left_out == ["A1", "B1"]


def test_a_genotype_that_died_does_not_win_by_cutting_the_window():
    rows = table({"A1": [1, 9], "B1": [2, 4], "C1": [5, 0]})
    rows.loc[rows.height_px == 0, "qc"] = "empty"
    [ranking] = heights(rows)
    assert (list(ranking.entries.name), ranking.left_out) == (["A", "B"], ["C1"])


def test_a_late_genotype_moves_the_start():
    rows = table({"A1": [1, 2, 3], "B1": [0, 2, 9]})
    rows.loc[rows.height_px == 0, "qc"] = "empty"
    assert heights(rows)[0].window == (1, 2)


def test_plants_imaged_on_alternate_days_are_compared_with_their_own_days():
    early, late = [1, None, 5, None], [None, 1, None, 7]
    [ranking] = heights(table({"A1": early, "B1": early, "A2": late, "B2": late}))
    assert (ranking.window, ranking.left_out) == ((0, 2), ["A2", "B2"])
