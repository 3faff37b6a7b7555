import math

import cv2
import numpy as np
import pytest
from PIL import Image
from pytest import approx

from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.sensors.contract import Capture
from phytoflow.tasks.sensors.root_masks import find_roots
from phytoflow.tasks.sensors.roots import ROOTS, RootOptions, root_length
from phytoflow.tasks.simulation.roots import write_roots


def blank():
    return np.zeros((400, 400), np.uint8)


def photo(grey, noise=3):
    grey = grey + np.random.default_rng(0).normal(0, noise, grey.shape)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


@pytest.mark.parametrize("thickness", [1, 4, 15])
def test_length_is_the_same_at_any_angle(thickness):
    for angle in np.radians(range(0, 180, 11)):
        half = np.rint([150 * math.cos(angle), 150 * math.sin(angle)]).astype(int)
        line = cv2.line(blank(), 200 - half, 200 + half, 255, thickness)
        assert root_length(line) == approx(2 * math.hypot(*half), rel=0.025)
    ring = cv2.circle(blank(), (200, 200), 100, 255, thickness)
    assert root_length(ring) == approx(200 * math.pi, rel=0.015)


def test_bumps_and_pinholes_add_no_length_but_a_lateral_does():
    root = cv2.line(blank(), (200, 20), (200, 380), 255, 10)
    for y in range(40, 360, 25):
        cv2.circle(root, (206, y), 3, 255, -1)
        root[y + 12, 199] = 0
    assert root_length(root) == approx(360, rel=0.025)
    assert root_length(cv2.line(root, (200, 200), (150, 200), 255, 3)) == approx(410, rel=0.025)


@pytest.mark.parametrize(("side", "stress"), [(128, 0), (256, 1), (600, 0.5)])
@pytest.mark.parametrize("scanned", [False, True])
def test_the_simulator_is_measured_as_it_was_made(tmp_path, side, stress, scanned):
    frame = np.zeros((side, side + 40), np.uint8)
    truth = write_roots(tmp_path / "a", frame, stress, np.random.default_rng(side))
    paths = [*tmp_path.iterdir(), tmp_path / "plants.csv"]
    assert not ROOTS.find(paths, RootOptions(), False)
    (capture,) = ROOTS.find(paths, RootOptions(), True)
    if scanned:
        Image.fromarray(255 - np.array(Image.open(capture.path).convert("L"))).save(capture.path)
    roots = ROOTS.read(capture, RootOptions())
    assert roots.traits(roots.mask(), roots.mask()) == approx(truth, rel=0.1)


@pytest.mark.parametrize(("paper", "root"), [(20, 220), (150, 210), (245, 120)])
def test_thick_and_fine_roots_on_a_sheet_with_edges_and_specks(paper, root):
    truth = cv2.line(blank(), (190, 60), (210, 340), 255, 14)
    for y in range(80, 300, 20):
        cv2.line(truth, (200, y), (90 + y % 40 * 11, y + 40), 255, 2)
    grey = cv2.rectangle(blank() + 90, (30, 30), (370, 370), paper, -1)
    cv2.circle(grey, (330, 60), 6, root, -1)
    found = find_roots(photo(np.where(truth, root, grey)), "auto")
    assert cv2.countNonZero(found ^ truth) < 0.12 * cv2.countNonZero(truth)


def test_the_shade_can_be_given():
    grey = cv2.line(blank() + 128, (100, 50), (100, 350), 250, 5)
    picture = photo(cv2.line(grey, (300, 50), (300, 350), 70, 5))
    assert find_roots(picture, "auto")[200, [100, 300]].tolist() == [255, 0]
    assert find_roots(picture, "dark")[200, [100, 300]].tolist() == [0, 255]


def test_no_root_gives_an_empty_mask():
    grains = cv2.GaussianBlur(np.random.default_rng(1).normal(80, 120, (400, 400)), (0, 0), 2)
    stone = cv2.circle(blank() + 40, (200, 200), 18, 220, -1)
    sheet = cv2.rectangle(blank() + 20, (60, 60), (340, 340), 230, -1)
    for grey in (blank(), blank() + np.linspace(30, 230, 400), grains, stone, sheet):
        assert not find_roots(photo(grey), "auto").any()
    assert not find_roots(photo(np.zeros((1, 1))), "auto").any()


def test_traits_of_real_traced_roots_do_not_depend_on_how_they_are_turned(image_sets):
    path = min((image_sets / "segroot/masks").iterdir())
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    turn = cv2.getRotationMatrix2D((1275, 1136), 25, 1) + np.array([0, 0, 400])
    turned = cv2.compare(cv2.warpAffine(mask, turn, (3400, 3200)), 127, cv2.CMP_GT)
    roots = ROOTS.read(Capture(path), RootOptions())
    before, after = roots.traits(mask, mask), roots.traits(turned, turned)
    for name in ("root_length_px", "root_diameter_px"):
        assert after[name] == approx(before[name], rel=0.03)


def test_a_damaged_photo_is_refused(tmp_path):
    (tmp_path / "a.png").write_text("no photo")
    with pytest.raises(UnreadableImageError):
        ROOTS.read(Capture(tmp_path / "a.png"), RootOptions())
