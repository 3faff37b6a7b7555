"""What the summary says of the cameras, and which images depend on which."""

import pytest
from PIL import Image

from phytoflow.store.errors import InputError
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.readiness.files import no_usable_image
from phytoflow.tasks.readiness.preview import preview
from phytoflow.tasks.readiness.summary import summarise

TRAYS = ["T1_2024-05-01.png", "T1_2024-05-08.png"]
PAIRED = """
cameras.top = {files = 'rgb\\*', grid = 'auto'}
cameras.grey = {files = 'nir/*', modality = 'nir', mask_from = 'top'}
"""


@pytest.fixture
def linked(workspace, tmp_path):
    def links(names, project=None, table=None, **options):
        for name in names:
            (path := tmp_path / "trial" / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8, 8)).save(path, "PNG")
        if project:
            (tmp_path / "trial/project.toml").write_text(project)
        if table:
            options["metadata"] = tmp_path / "table.csv"
            options["metadata"].write_text(table)
        return preview(workspace, RunRequest.of(images=tmp_path / "trial", **options))

    return links


@pytest.mark.parametrize(
    ("names", "options", "said"),
    [
        (TRAYS, {"project": "[cameras.a]\nfiles = 'IR1'"}, 'Camera a has no image: files = "IR1"'),
        (TRAYS, {"project": "[cameras.a]\nbase_row = 5"}, "base_row is not used for camera a"),
        (["a.ply"], {}, "taken as millimetres"),
        (["a_side.png", "a_top.png"], {"grid": "2x2"}, "The same grid is used from the side"),
        (["a_side.png", "a_top.png"], {"mm_per_px": 1}, "The same mm_per_px"),
        (["a_z1.png", "a_z5.png"], {"pattern": "{plant}_z{zoom}"}, "changes (1, 5)"),
        (TRAYS, {"grid": "2x2"}, "are taken as one tray"),
        (TRAYS, {"grid": "auto", "table": "tray,cell\nT1,1"}, "an empty pot shifts the rest"),
    ],
)
def test_what_is_taken_for_granted_is_noted(linked, names, options, said):
    [note] = [text for topic, text in summarise(linked(names, **options)) if topic == "Note"]
    assert said in note


def test_a_stated_unit_needs_no_note_and_a_stray_array_is_named(linked):
    links = linked(["a.ply", "b.npy"], "cameras.a = {modality = 'pointcloud', unit = 'm'}")
    assert (links.notes, links.folder.unsupported) == ([], ["b.npy"])


def test_no_row_or_column_of_a_table_of_cells_is_lost_unsaid(linked):
    table = "tray,cell,day\nT1,A1,3\n,A2,3\nT1,,4\nT9,A1,3\nT9,A2,3"
    links = linked(TRAYS, table=table, grid="1x2", pattern="{plant}_{date}")
    assert links.unused_lines == [3, 4, 5, 6]
    assert ("No match", "1 cell: T1_A2") in summarise(links)
    assert list(links.own_columns["day"].dropna()) == ["3", "3"]
    assert "plant" not in links.own_columns


def test_cells_come_with_the_mask_and_need_every_round_of_its_camera(linked):
    photos, grey = [f"rgb/{name}" for name in TRAYS], f"nir/{TRAYS[1]}"
    links = linked([*photos, grey], PAIRED)
    assert set(links.fields["tray"]) == {"T1"} and links.photo_of[grey].camera.grid == "auto"
    assert [[photo.name for photo in each] for each in links.series] == [photos]
    assert [photo.name for photo in links.of_rows([grey]).needed] == [grey, *photos]
    with pytest.raises(InputError, match="set mask_from"):
        linked([], PAIRED.replace("mask_from = 'top'", "grid = 'auto'"))


def test_a_cause_that_images_share_is_given_once(tmp_path):
    error = no_usable_image(tmp_path, dict.fromkeys("abc", "it is raw"))
    assert "(a, b and 1 more: it is raw)" in error.cause
