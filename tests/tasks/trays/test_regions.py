import json

import numpy as np
import pytest

from phytoflow.store.errors import InputError
from phytoflow.tasks.simulation.trays import TrayDesign, simulate_tray
from phytoflow.tasks.trays.regions import place_regions, read_regions
from phytoflow.tasks.trays.splitting import split


@pytest.fixture
def read(tmp_path):
    def regions(text):
        path = tmp_path / ("regions.json" if text.startswith("{") else "regions.csv")
        path.write_text(text)
        return read_regions(path)

    return regions


def labelme(*shapes):
    shapes = [{"label": name, "shape_type": kind, "points": at} for name, kind, at in shapes]
    return json.dumps({"shapes": shapes, "imageHeight": 100, "imageWidth": 200, "imageData": None})


def on_blank(regions, height, width):
    picture = np.zeros((height, width, 3), np.uint8)
    return place_regions(regions, picture[..., 0].copy(), None)


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,radius\n007,50,40,20",
        "Tray 3\nCell;X (px);Y (px);Width;Height\n007;29,5;20;41;40",
        "name,centre_x,centre_y,width,height\n007,50,40,40,40",
        "Label,X,Y,BX,BY,Width,Height\n007,50,40,30,20,40,40",
        labelme(("007", "circle", [[50, 40], [50, 60]])),
        labelme(("007", "rectangle", [[70, 60], [30, 20]])),
        labelme(("007", "polygon", [[50, 20], [70, 40], [50, 60], [30, 40]])),
    ],
)
def test_ways_to_give_a_region(read, text):
    cell = read(text).cells["007"]
    assert cell.centre == (50, 40) and np.ptp(cell.outline, axis=0)[1] == 40


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,radius\n1,2,3", "no column names"),
        ("name,cell,x,y,radius\na,b,1,2,3", "could be the name"),
        ("name,x,y,radius\na,1,,3", "line 2 is not one circle"),
        ("name,x,y,radius,width,height\na,1,2,3,4,5", "line 2 is not one circle"),
        ("name,x,y,radius\na,1,2,-3", "line 2 has '-3'"),
        ("name,x,y,radius\na,1 mm,2,3", "line 2 has '1 mm'"),
        ("name,x,y,radius\na,0.5,0.5,0.1", "under 4 pixels"),
        ("name,x,y,radius\n,1,2,3", "has no name"),
        ("name,x,y,radius\na,1,2,3\na,7,8,3", "several regions are called 'a'"),
        ('{"shapes": [', "not LabelMe's JSON"),
        (labelme(), "holds no region"),
        (labelme(("a", "point", [[1, 2]])), "encloses nothing"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_regions_must_belong_to_the_images(read):
    drawn = read(labelme(("a", "circle", [[50, 40], [50, 60]])))
    assert on_blank(drawn, 200, 400).cells["a"].centre == (100, 80)
    with pytest.raises(InputError, match="drawn on 200 × 100"):
        on_blank(drawn, 200, 100)
    with pytest.raises(InputError, match="does not reach to a"):
        on_blank(read("name,x,y,r\na,500,40,20"), 100, 200)


def test_regions_follow_a_drifting_tray(read):
    design = TrayDesign(empty=("A1", "B2"), drift=0.25, last_radius=0.45, cell_px=64)
    photos = list(simulate_tray(design))
    rows = (f"{n},{x},{y},30" for n, (x, y) in zip(design.cells, photos[0].centres, strict=True))
    regions, layout = read("\n".join(["name,x,y,radius", *rows])), None
    assert max(np.abs(photo.centres - photos[0].centres).max() for photo in photos) > 20
    for photo in photos:
        mask = np.uint8(photo.labels > 0) * 255
        layout = place_regions(regions, mask, layout)
        assert np.abs(layout.centres() - photo.centres).max() < 12 and not layout.doubtful
        assert (split(mask, layout)[0] == photo.labels)[mask > 0].mean() > 0.99


def test_a_row_of_totals_is_no_region(read):
    regions = read("name,x,y,r\nA,20,20,9\nB,60,20,9\nTotal,80,40,18\nMean,40,20,9")
    assert list(regions.cells) == ["A", "B"]
