"""Trays, plates and calibration, through a run."""

import shutil

import numpy as np
import pandas as pd
import pytest

import phytoflow


def test_plates_agree_with_their_author(image_sets, tmp_path):
    images = image_sets / "rosettr-plates"
    author = pd.read_csv(images / "Output/data.csv")
    author["image"] = "D" + author["timepoint"].astype(str) + "/" + author["oldname"]
    columns = ["image", "plate", "ROW", "RANGE", "GENOTYPE", "treatment", "timepoint", "AREA"]
    author[columns].to_csv(table := tmp_path / "cells.csv", index=False)
    options = {"grid": "6x6", "mm_per_px": 1 / 7.54, "out": tmp_path, "quiet": True}
    result = phytoflow.run(images, metadata=table, experiment="plates", **options)
    traits = result.traits.astype({"AREA": float})
    assert len(traits) == 24 * 36 and traits["plant_id"].nunique() == 6 * 36
    assert traits["area_mm2"].corr(traits["AREA"]) >= 0.99
    assert (traits["area_mm2"] / traits["AREA"] - 1).abs().median() < 0.1
    assert traits["area_mm2"].isna().equals(traits["AREA"].isna())
    assert set(traits.query("image == 'D18/img04.jpg'")["qc"].str[:5]) == {"empty"}
    assert set(result.ranking["replicate"]) == {"tray"}

    plant = traits.dropna(subset="AREA").iloc[-1]
    question = f"How large is {plant['plant_id']}?"
    answer = phytoflow.ask(question, experiment="plates", conversation="plates", quiet=True)
    assert answer.ranking["value"].item() == pytest.approx(plant["area_mm2"])
    kinds = [each.node.kind for each in phytoflow.lineage.upstream(plant["lineage_id"])]
    assert {"layout", "mask", "image"} <= set(kinds)


def test_plants_that_are_found_keep_their_ids_as_rounds_arrive(image_sets, tmp_path):
    series = sorted((image_sets / "danforth-tray-timelapse-automask/images").iterdir())[::6]
    (images := tmp_path / "timelapse").mkdir()
    options = {"grid": "auto", "out": tmp_path / "out", "quiet": True}
    for path in series[:2]:
        shutil.copy(path, images)
    early = phytoflow.run(images, **options).traits
    for path in series[2:]:
        shutil.copy(path, images)
    result = phytoflow.run(images, **options)
    traits = result.traits
    assert result.measured == len(series) - 2
    assert set(early["lineage_id"]) < set(traits["lineage_id"])
    assert list(traits.groupby("plant_id")["area_px"].count()) == [len(series)] * 6
    places = traits[["centroid_x_px", "centroid_y_px"]].to_numpy().reshape(6, -1, 2)
    steps = np.linalg.norm(places[:, None, 1:] - places[None, :, :-1], axis=-1)
    assert (steps.argmin(axis=1) == np.arange(6)[:, None]).all()
    assert (
        len(phytoflow.ask("Which plants grew most?", experiment="timelapse", quiet=True).ranking)
        == 6
    )


def test_each_photo_is_scaled_by_its_own_card_and_a_missing_one_is_reported(image_sets, tmp_path):
    (images := tmp_path / "carded").mkdir()
    for path in sorted((image_sets / "danforth-arabidopsis-colourcard").rglob("*.jpg"))[:2]:
        shutil.copy(path, images)
    shutil.copy(next((image_sets / "komatsuna/images").iterdir()), images / "none.png")
    options = {"chip_mm": 12, "colour_card": True, "out": tmp_path / "out", "quiet": True}
    traits = phytoflow.run(images, **options).traits.set_index("image")
    lacking, carded = traits.loc["none.png"], traits.drop("none.png")
    assert {"no_scale", "no_card"} <= set(lacking["qc"].split(";")) and lacking["area_px"] > 0
    assert lacking[["area_mm2", "greenness_lab"]].isna().all()
    assert carded["mm_per_px"].nunique() == 2 and carded["greenness_lab"].notna().all()
    assert list(carded["area_mm2"]) == pytest.approx(carded["area_px"] * carded["mm_per_px"] ** 2)
