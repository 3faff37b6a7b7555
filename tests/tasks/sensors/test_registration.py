import cv2
import numpy as np
import pytest
from pytest import approx

from phytoflow.store.errors import InputError
from phytoflow.tasks.readiness.rgb import read_rgb
from phytoflow.tasks.sensors.registration import RegistrationError, carry_over, fit_points, register

SHAPE = (200, 260)


def rosette(seed):
    rng, mask = np.random.default_rng(seed), np.zeros((600, 800), np.uint8)
    for angle in rng.uniform(0, 360, 7):
        reach = int(rng.uniform(50, 110))
        x, y = reach * np.cos(np.radians(angle)), reach * np.sin(np.radians(angle))
        cv2.ellipse(mask, (int(400 + x), int(300 + y)), (reach, 18), angle, 0, 360, 255, -1)
    return mask


def tray(seeds):
    plants = [
        cv2.resize(rosette(seed)[50:550, 150:650], (200, 200), interpolation=0) for seed in seeds
    ]
    return np.vstack([np.hstack(plants[row : row + 4]) for row in (0, 4, 8)])


def moved(scale, turn=0, x=130, y=100, flip=1):
    linear = cv2.getRotationMatrix2D((0, 0), turn, scale)[:, :2] * [flip, 1]
    return np.vstack([np.column_stack([linear, [x, y] - linear @ [400, 300]]), [0, 0, 1]])


def camera(mask, matrix, pot=0):
    """A noisy view in which the pot passes for plant, and its rough mask."""
    under = cv2.circle(np.zeros(SHAPE), (130, 100), pot, 60, -1)
    grey = 50 + np.maximum(under, 0.4 * carry_over(mask, matrix, SHAPE))
    grey = cv2.GaussianBlur(grey, (0, 0), 1) + np.random.default_rng(0).normal(0, 12, SHAPE)
    grey = grey.clip(0, 255).astype(np.uint8)
    return cv2.compare(grey, 85, cv2.CMP_GT), np.dstack([grey] * 3)


@pytest.mark.parametrize(
    ("mask", "matrix", "pot"),
    [
        (rosette(1), moved(0.4, 6), 0),
        (rosette(2), moved(0.15, -9, 60, 140), 0),
        (rosette(3), moved(0.3, 3), 45),
        (rosette(4), moved(0.3, -2), 80),
        (rosette(5), moved(0.35, 2, flip=-1), 0),
        (tray(range(12)), moved(0.25, -4), 0),
        (tray(range(12)), moved(0.4, 2, 150), 0),
    ],
    ids=["turned", "small", "pot", "inside the pot", "mirrored", "tray", "tray partly in view"],
)
def test_the_view_is_found_to_a_pixel(mask, matrix, pot):
    found = register(mask, *camera(mask, matrix, pot))
    corners = np.array([[250, 150, 1], [550, 450, 1]]).T
    assert found @ corners == approx(matrix @ corners, abs=1)


def test_a_symmetric_plant_is_not_mirrored():
    mask = rosette(1) | rosette(1)[:, ::-1]
    assert np.linalg.det(register(mask, *camera(mask, moved(0.3, 4)))) > 0


def test_a_fit_that_cannot_be_trusted_is_refused():
    plant, nothing = rosette(1), np.zeros((600, 800), np.uint8)
    plain = np.zeros(SHAPE, np.uint8)
    for mask, view, cause in [
        (nothing, camera(plant, moved(0.3)), "no plant"),
        (plant, camera(rosette(2), moved(0.3)), "matches nothing"),
        (plant, camera(nothing, moved(0.3), pot=50), "matches nothing"),
        (plant, (plain, np.dstack([plain] * 3)), "matches nothing"),
        (plant, camera(tray([1] * 12), moved(0.32)), "several ways"),
    ]:
        with pytest.raises(RegistrationError, match=cause):
            register(mask, *view)


def test_a_real_near_infrared_view_is_mirrored_and_found(sensor_files):
    nir, vis = map(read_rgb, sorted(sensor_files.glob("plantcv-modalities/lemnatec/*/*.jpg")))
    plant = cv2.compare(cv2.cvtColor(vis, cv2.COLOR_RGB2LAB)[..., 1], 117, cv2.CMP_LT)
    _, dark = cv2.threshold(nir[..., 0], 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    matrix = register(plant, dark, nir)
    assert np.linalg.det(matrix) < 0
    # The tip of the shoot, and of its longest leaf.
    tips = matrix @ np.array([[1222, 835, 1], [1495, 1488, 1]]).T
    assert approx(np.array([[157, 127], [130, 195]]), abs=2.5) == tips[:2].T


def test_two_points_give_a_similarity_and_more_an_affine_map():
    assert fit_points([(0, 0, 5, 5), (100, 0, 5, 55)]) == approx(
        np.array([[0, -0.5, 5], [0.5, 0, 5], [0, 0, 1]])
    )
    pairs = [(x, y, 90 - 0.5 * x, 0.6 * y + 3) for x in (0, 100) for y in (0, 100)]
    for some in (pairs, pairs[:3]):
        assert fit_points(some) == approx(np.array([[-0.5, 0, 90], [0, 0.6, 3], [0, 0, 1]]))


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        ([(0, 0, 1, 1)], "at least two"),
        ([(0, 0, 1), (9, 9, 9)], "four numbers"),
        ([(0, 0, 1, 1), (9, 9, 9, float("nan"))], "four numbers"),
        ([(0, 0, 1, 1), (50, 50, 1, 1)], "coincide"),
        ([(0, 0, 0, 0), (50, 50, 25, 25), (100, 101, 50, 50)], "one line"),
        ([(0, 0, 0, 0), (99, 0, 99, 0), (0, 99, 0, 99), (99, 99, 70, 99)], "contradict"),
        ([(0, 0, 0, 0), (99, 0, 99, 0), (0, 99, 0, 20)], "stretch"),
    ],
)
def test_points_that_fix_no_map_are_refused(pairs, cause):
    with pytest.raises(InputError, match=cause):
        fit_points(pairs)


def test_a_mask_keeps_its_place_and_its_share_of_the_picture():
    mask = rosette(1)
    assert (carry_over(mask, np.eye(3), mask.shape) == mask).all()
    small = carry_over(mask, moved(0.2), (*SHAPE, 3))
    assert small.shape == SHAPE
    assert cv2.countNonZero(small) == approx(0.04 * cv2.countNonZero(mask), rel=0.03)
