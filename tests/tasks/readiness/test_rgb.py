import cv2
import numpy as np
import pytest
from PIL import Image

from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.readiness.rgb import read_rgb

RGB = np.random.default_rng(0).integers(0, 256, (30, 40, 3), dtype=np.uint8)
BGR = RGB[..., ::-1]
LOSSLESS = pytest.mark.parametrize("suffix", [".png", ".tif"])


@LOSSLESS
@pytest.mark.parametrize(
    "stored",
    [
        BGR,
        BGR.astype(np.uint16) * 257,
        np.round(BGR / 255 * 4095).astype(np.uint16),
        np.dstack([BGR, np.full((30, 40), 255, np.uint8)]),
        np.dstack([BGR, np.full((30, 40), 255, np.uint8)]).astype(np.uint16) * 257,
    ],
    ids=["8 bit", "16 bit", "12 in 16 bit", "alpha", "16 bit alpha"],
)
def test_depth_and_alpha_do_not_change_the_pixels(tmp_path, suffix, stored):
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), stored)
    assert np.array_equal(read_rgb(path), RGB)


@LOSSLESS
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_grey_gets_three_equal_channels(tmp_path, suffix, scale):
    cv2.imwrite(str(path := tmp_path / f"a{suffix}"), RGB[..., 0] * scale)
    assert np.array_equal(read_rgb(path), RGB[..., [0, 0, 0]])


def test_what_was_cut_away_turns_white(tmp_path):
    alpha = np.where(np.arange(40) < 20, 255, 0).astype(np.uint8) * np.ones((30, 1), np.uint8)
    Image.fromarray(np.dstack([RGB, alpha])).save(tmp_path / "a.png")
    rgb = read_rgb(tmp_path / "a.png")
    assert np.array_equal(rgb[:, :20], RGB[:, :20]) and (rgb[:, 20:] == 255).all()


@pytest.mark.parametrize(
    ("suffix", "deep"), [(".jpg", 0), (".png", 0), (".tif", 0), (".png", 1), (".tif", 1)]
)
def test_exif_rotation_is_applied_once(tmp_path, suffix, deep):
    upright = np.zeros((32, 48), np.uint8)
    upright[:8, :16] = 255
    stored = np.rot90(upright).copy()
    image = (
        Image.fromarray(stored * np.uint16(257)) if deep else Image.fromarray(stored).convert("RGB")
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    image.save(path := tmp_path / f"a{suffix}", exif=exif)
    assert np.array_equal(read_rgb(path)[..., 0] > 127, upright > 127)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_truncated_file_is_never_read_in_part(tmp_path, suffix, kept):
    Image.fromarray(RGB).save(path := tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnreadableImageError, match=f"a{suffix}"):
        read_rgb(path)


def test_temperatures_are_not_taken_for_a_photo(tmp_path):
    Image.fromarray(np.full((8, 8), 21.5, np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(UnreadableImageError, match="measurements"):
        read_rgb(tmp_path / "a.tif")


def test_a_huge_image_is_refused(tmp_path):
    Image.new("1", (15000, 15000)).save(tmp_path / "a.png")
    with pytest.raises(UnreadableImageError, match="megapixels"):
        read_rgb(tmp_path / "a.png")


def test_a_file_that_changed_after_its_checksum_is_refused(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    with pytest.raises(UnreadableImageError, match="changed"):
        read_rgb(tmp_path / "a.png", "0" * 64)
