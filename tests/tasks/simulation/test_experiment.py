import numpy as np
import pandas as pd
import pytest

from phytoflow.tasks.readiness.masks import read_mask
from phytoflow.tasks.simulation.experiment import Design, simulate


def test_the_planted_effects_are_in_the_true_masks(simulated):
    side = simulated.truth[simulated.truth["view"] == "side"]
    plants = side.groupby("plant_id").agg(
        gain=("height_px", np.ptp), factor=("growth_factor", "first")
    )
    assert plants.gain.corr(plants.factor) > 0.98
    means = side.groupby("treatment").growth_factor.mean()
    assert means["drought"] / means["control"] == pytest.approx(0.6, abs=0.05)
    row = side.iloc[-1]
    assert np.count_nonzero(read_mask(simulated.masks / row.image)) == row.area_px


def test_the_metadata_gives_no_answer_away(simulated):
    assert not {"growth_factor", "area_px", "height_px"} & set(pd.read_csv(simulated.metadata))


def test_the_seed_decides_the_pictures(tmp_path):
    def picture(folder, seed):
        design = Design({"A": 1}, {"wet": 1}, replicates=1, rounds=1, pixels=96, seed=seed)
        return next(simulate(design, tmp_path / folder).images.iterdir()).read_bytes()

    assert picture("a", 0) == picture("b", 0) != picture("c", 1)
