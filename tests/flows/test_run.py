import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import phytoflow
from phytoflow.store.errors import InputError
from phytoflow.store.workspace import Workspace


@pytest.fixture
def run(fresh_photos, tmp_path):
    return lambda **options: phytoflow.run(
        fresh_photos, out=tmp_path / "out", quiet=True, **options
    )


def test_traits_match_the_simulators_truth(finished, simulated):
    rows = finished.traits.merge(simulated.truth, on="image", suffixes=("", "_true"))
    assert len(rows) == len(simulated.truth) and set(rows.qc) == {""}
    assert (rows.area_px / rows.area_px_true - 1).abs().median() < 0.06
    assert (rows.height_px - rows.height_px_true).abs().quantile(0.9) <= 3
    assert np.allclose(rows.area_mm2, rows.area_px / 4) and np.allclose(
        rows.height_mm, rows.height_px / 2
    )


def test_the_planted_order_is_recovered(finished):
    heights = finished.ranking[finished.ranking.trait == "height_mm"]
    assert list(heights.name) == ["Alta", "Media", "Nana"] * 2
    assert set(heights.n) == {2}


def test_only_new_or_changed_images_are_processed(run, fresh_photos):
    first = run()
    page = first.report.read_bytes()
    assert (first.segmented, first.measured) == (3, 3)
    assert "area_mm2" not in first.traits

    second = run()
    assert (second.segmented, second.measured) == (0, 0)
    assert second.report.read_bytes() == page
    pd.testing.assert_frame_equal(second.traits, first.traits)

    # The same size and modification time, as after a careful copy.
    changed, before = fresh_photos / "a.png", (fresh_photos / "a.png").stat()
    changed.write_bytes(changed.read_bytes()[:-8] + os.urandom(8))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run().segmented == 1

    shutil.copy(changed, fresh_photos / "copy.png")
    (fresh_photos / "d.png").write_bytes(changed.read_bytes() + b"!")
    last = run()
    assert (last.segmented, last.measured, len(last.traits)) == (1, 1, 5)


def test_metadata_scale_and_base_apply_with_nothing_recomputed(run, tmp_path):
    plain = run().traits
    (tmp_path / "late.csv").write_text("image,plant,genotype\na.png,1,A\nb.png,2,B\n")
    late = run(metadata=tmp_path / "late.csv", view="side", base_row=300, mm_per_px=2)
    assert (late.segmented, late.measured) == (0, 0)
    assert list(late.traits.qc) == ["", "", "no_metadata"]
    assert list(late.traits.height_mm) == list(2 * (300 - plain.bbox_top_px))
    assert not set(late.traits.lineage_id) & set(plain.lineage_id)


def test_bad_images_are_named_and_an_empty_pot_is_not_zero(run, fresh_photos):
    (fresh_photos / "cut.png").write_bytes((fresh_photos / "a.png").read_bytes()[:9000])
    (fresh_photos / "text.jpg").write_text("not a photo")
    Image.new("RGB", (300, 300), "grey").save(fresh_photos / "pot.png")
    before = {path: path.read_bytes() for path in fresh_photos.iterdir()}
    result = run()
    rows = result.traits.set_index("image")
    assert set(result.unreadable) == {"cut.png", "text.jpg"}
    assert list(rows.qc[["a.png", "cut.png", "pot.png"]]) == ["", "unreadable", "empty"]
    assert rows.area_px.isna().sum() == 3
    assert "cut.png" in result.report.read_text()
    assert before == {path: path.read_bytes() for path in fresh_photos.iterdir()}


def test_no_usable_image_is_an_error_and_a_failed_run(run, fresh_photos):
    for path in fresh_photos.iterdir():
        path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match="no image here can be read"):
        run()
    latest = phytoflow.lineage.runs()[0]
    assert latest.status == "failed"
    assert phytoflow.lineage.events(latest.id)[-1]["eventType"] == "FAIL"


def test_a_lost_mask_is_made_again(run):
    first = run().traits
    chain = phytoflow.lineage.upstream(first.lineage_id[0])
    [mask] = [origin.node for origin in chain if origin.node.kind == "mask"]
    Workspace().artifacts.path(mask.sha256).unlink()
    again = run()
    assert again.segmented == 1
    pd.testing.assert_frame_equal(again.traits, first)


def test_brassica_height_gains(image_sets, tmp_path):
    folder = image_sets / "brassica-side"
    result = phytoflow.run(folder, metadata=folder / "index.csv", out=tmp_path, quiet=True)
    rows = pd.read_csv(tmp_path / "traits.csv")
    heights = rows.pivot_table("height_px", ["genotype", "plant_id"], "date")
    gains = (heights["2018-07-07"] - heights["2018-06-07"]).groupby("genotype").mean()
    # Measured independently, with PlantCV.
    expected = {"Darmor - ET": 349, "Wilhelmsburger": 144, "RAGGED JACK": 86}
    assert gains.to_dict() == pytest.approx(expected, abs=25)
    assert result.report.read_text().count("Gain from 2018-06-07 to 2018-07-07") == 4


def test_real_plates_are_flagged_as_several_plants(image_sets, tmp_path):
    result = phytoflow.run(image_sets / "rosettr-plates/D18", out=tmp_path, quiet=True)
    rows = result.traits.set_index("image")
    assert rows.qc.drop("img04.jpg").str.contains("several_plants").all()
    assert "--keep all" in result.report.read_text()


def test_lineage_follows_a_folder_that_moved(run, fresh_photos, tmp_path):
    row = run().traits.lineage_id[0]
    moved = phytoflow.run(fresh_photos.rename(tmp_path / "moved"), out=tmp_path / "out", quiet=True)
    [image] = [each.node for each in phytoflow.lineage.upstream(row) if each.node.kind == "image"]
    assert (moved.segmented, image.details["path"]) == (0, str(tmp_path / "moved/a.png"))


def test_a_role_that_is_taken_away_splits_nothing(run, tmp_path):
    (table := tmp_path / "t.csv").write_text("image,treatment,qc,metadata_qc\na,x,1,2\nb,y,3,4\n")
    result = run(metadata=table, columns={"treatment": ""})
    assert set(result.ranking.treatment) == {""}
    assert {"metadata_treatment", "metadata_qc", "metadata_qc_"} <= set(result.traits)


def test_brassica_over_the_last_two_weeks(image_sets, tmp_path):
    folder = image_sets / "brassica-side"
    phytoflow.index(folder, metadata=folder / "index.csv", quiet=True)
    question = "Which genotypes gained the most height over the last two weeks?"
    answer = phytoflow.ask(question, experiment="brassica-side", out=tmp_path, quiet=True)
    expected = {"Darmor - ET": 307, "Wilhelmsburger": 87, "RAGGED JACK": 37}
    assert dict(answer.ranking[["genotype", "value"]].to_numpy()) == pytest.approx(expected, abs=10)
    assert "from 2018-06-23 to 2018-07-07" in answer.sentences[0]
    assert "cannot tell" in answer.sentences[1] and "Wilhelmsburger leads" in answer.notes[-1]
