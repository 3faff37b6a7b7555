"""Single ticks. The real schedule is tested with the deployments."""

import sys

import pandas as pd
import pytest
from filelock import FileLock

from phytoflow import lineage
from phytoflow.flows.watching import watch_flow
from phytoflow.services.prefect_server import connected
from phytoflow.store.errors import InputError
from phytoflow.store.hashing import key_of
from phytoflow.store.workspace import Workspace

opened = None


def _note_opening(event, arguments):
    if event == "open" and opened is not None:
        opened.append(str(arguments[0]))


sys.addaudithook(_note_opening)


@pytest.fixture
def tick(fresh_photos, tmp_path):
    options = {"images": fresh_photos, "out": tmp_path / "out", "metadata": tmp_path / "plants.csv"}
    with connected(Workspace()):
        yield lambda: watch_flow(**options, settle=0, return_state=True)


def test_ticks_do_only_what_is_new_and_idle_ones_open_no_image(
    tick, fresh_photos, tmp_path, monkeypatch
):
    def images_opened_by_a_tick(name):
        monkeypatch.setitem(globals(), "opened", [])
        assert tick().name == name
        return {path.rpartition("/")[2] for path in opened if path.startswith(f"{fresh_photos}/")}

    def traits():
        return pd.read_csv(tmp_path / "out/traits.csv")

    (fresh_photos / "half.png").write_bytes((fresh_photos / "a.png").read_bytes()[:999])
    assert images_opened_by_a_tick("Completed") == {"a.png", "b.png", "c.png", "half.png"}
    runs = len(lineage.runs())
    assert images_opened_by_a_tick("Idle") == set() and len(lineage.runs()) == runs
    for genotype in ("late", "corrected"):
        (tmp_path / "plants.csv").write_text(f"image,genotype\na,{genotype}\nb,B\nc,C\n")
        assert images_opened_by_a_tick("Completed") == set()
        assert list(traits()["genotype"]) == [genotype, "B", "C"]
    monkeypatch.setattr("phytoflow.tasks.readiness.arrivals.STALL_SECONDS", 0)
    assert tick().name == "Completed" and "unreadable" in traits()["qc"].iloc[-1]
    assert images_opened_by_a_tick("Idle") == set()
    (tmp_path / "plants.csv").unlink()
    with pytest.raises(InputError, match="the table is gone"):
        tick().result()


def test_a_file_that_still_grows_is_left_for_later_even_if_it_decodes(
    tick, fresh_photos, monkeypatch
):
    def keep_copying(seconds):
        for photo in fresh_photos.iterdir():
            photo.write_bytes(photo.read_bytes() + b"more")

    monkeypatch.setattr("phytoflow.tasks.readiness.arrivals.sleep", keep_copying)
    assert tick().message == "Nothing new. Still being copied: a.png, b.png, c.png."


def test_a_tick_does_not_overlap_the_last(tick, fresh_photos, tmp_path):
    with FileLock(Workspace().home / "watches" / f"{key_of(str(fresh_photos))}.lock"):
        assert tick().name == "Skipped"
    assert not list((tmp_path / "out").iterdir())
