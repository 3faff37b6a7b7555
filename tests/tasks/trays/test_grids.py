import cv2
import numpy as np
import pandas as pd
import pytest

from phytoflow.tasks.readiness.rgb import read_rgb
from phytoflow.tasks.simulation.trays import TrayDesign, simulate_tray
from phytoflow.tasks.trays.grids import fit_grid
from phytoflow.tasks.trays.layout import Layout
from phytoflow.tasks.trays.splitting import split


def tray(rows=range(3), shift=0):
    """Four columns and three rows, 50 px apart, with room for more on every side."""
    mask = np.zeros((300, 400), np.uint8)
    for row in rows:
        for column in range(4):
            cv2.circle(mask, (120 + 50 * column, 80 + 50 * row + shift), 9, 255, -1)
    return mask


def fitted(mask, previous=None, rows=3, columns=4):
    return fit_grid(mask, rows, columns, previous)


def test_simulated_plants_keep_their_cells_as_the_tray_drifts_and_they_touch():
    design = TrayDesign(3, 5, ("A1", "B1", "B3"), rounds=3, drift=0.2, turn_degrees=5, cell_px=64)
    layout, touching = None, []
    for photo in simulate_tray(design):
        mask = np.uint8(photo.labels > 0) * 255
        layout = fit_grid(mask, 3, 5, layout)
        layout = Layout.model_validate_json(layout.model_dump_json())
        labels, cut = split(mask, layout)
        touching.append(bool(cut))
        assert list(layout.cells) == design.cells and not layout.doubtful
        assert np.abs(layout.centres() - photo.centres).max() < 0.2 * design.cell_px
        assert set(np.unique(labels)) == set(np.unique(photo.labels))
        assert (labels == photo.labels)[mask > 0].mean() > (0.93 if cut else 0.999)
    assert touching == [False, False, True]


def test_an_empty_middle_row_and_a_card_beside_the_tray_shift_nobody():
    mask = tray(rows=(0, 2))
    mask[230:290, 330:390] = 255
    layout = fitted(mask)
    assert layout.cells["C4"].centre == pytest.approx((270, 180), abs=3)
    assert set(np.unique(split(mask, layout)[0])) == {0, 1, 2, 3, 4, 9, 10, 11, 12}
    assert not split(mask, layout)[0][230:].any()


def test_an_empty_edge_row_is_doubtful_unless_an_earlier_round_settles_it():
    mask = tray(rows=(0, 1), shift=12)
    alone = fitted(mask)
    assert alone.doubtful and fitted(mask, alone).doubtful
    layout = fitted(mask, fitted(tray()))
    assert not layout.doubtful
    assert layout.cells["A1"].centre == pytest.approx((120, 92), abs=3)


def test_the_round_before_is_only_a_prior():
    layout = fitted(tray(shift=50), fitted(tray()))
    assert layout.cells["A1"].centre == pytest.approx((120, 130), abs=3)


def test_an_empty_tray_keeps_its_cells_even_at_another_resolution():
    first = fitted(tray())
    empty = fitted(np.zeros((600, 800), np.uint8), first)
    assert empty.centres() == pytest.approx(2 * first.centres(), abs=0.2)


def test_a_grid_with_too_few_columns_is_doubtful():
    assert fitted(tray(), columns=3).doubtful


def test_real_plates_agree_with_their_author(image_sets):
    """One plate has an empty cell, one moves furthest, and one has no plants."""
    folder = image_sets / "rosettr-plates"
    table = pd.read_csv(folder / "Output/data.csv")
    table = table[table.plate.str.contains("00[135]") & table.timepoint.isin([11, 18])].copy()
    layouts = {}
    for (plate, day, name), rows in table.groupby(["plate", "timepoint", "oldname"]):
        rgb = read_rgb(folder / f"D{day}" / name)
        mask = np.uint8(cv2.subtract(rgb[..., 1], rgb[..., 2]) > 50) * 255
        layouts[plate] = fit_grid(mask, 6, 6, layouts.get(plate))
        areas = np.bincount(split(mask, layouts[plate])[0].ravel(), minlength=37)[1:] / 7.54**2
        table.loc[rows.index, "ours"] = areas.reshape(6, 6)[rows.ROW - 1, rows.RANGE - 1]
        assert np.count_nonzero(areas) == rows.AREA.count()
    assert table.ours.corr(table.AREA) > 0.99
    assert (table.ours / table.AREA - 1).abs().median() < 0.1
