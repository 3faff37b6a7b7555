"""Files that hold measurements on a grid of pixels, read with their values unchanged."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phytoflow.store.arrays import Mask
from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.readiness.masks import read_mask
from phytoflow.tasks.readiness.rgb import opened
from phytoflow.tasks.sensors.contract import require_size
from phytoflow.tasks.sensors.psi_frames import HEADERS, map_psi_image

PICTURE_SUFFIXES = frozenset({".png", ".tif", ".tiff"})


@dataclass(frozen=True)
class _Stored:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    decode: Callable[[], NDArray[Any]]

    @property
    def sides(self) -> list[int]:
        """Planes, height and width. The planes are along the shorter of the outer axes."""
        sides = [side for side in self.shape if side != 1]
        if len(sides) == 3 and sides[2] < sides[0]:
            return [sides[2], *sides[:2]]
        return [1, *sides] if len(sides) == 2 else sides

    @property
    def holds_measurements(self) -> bool:
        return self.dtype.kind in "iuf" and self.dtype.itemsize > 1 and len(self.sides) == 3


@contextmanager
def _stored(path: Path) -> Iterator[_Stored]:
    suffix = path.suffix.lower()
    try:
        if suffix == ".png":
            with opened(path) as image:
                dtype = np.dtype("u2" if image.mode.startswith("I") else "u1")
                yield _Stored(image.size[::-1], dtype, lambda: np.asarray(image))
        elif suffix in PICTURE_SUFFIXES:
            import tifffile

            with tifffile.TiffFile(path) as tiff:
                series = tiff.series[0]
                yield _Stored(series.shape, series.dtype, lambda: _decode_tiff(path, series))
        else:
            is_psi = suffix in HEADERS
            mapped = map_psi_image(path) if is_psi else np.lib.format.open_memmap(path, "r")
            yield _Stored(mapped.shape, mapped.dtype, lambda: np.array(mapped))
    except (OSError, ValueError, IndexError, EOFError, struct.error, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise UnreadableImageError(path, cause) from error


def _decode_tiff(path: Path, series: Any) -> NDArray[Any]:
    # tifffile has no LZW decoder of its own, and many cameras write LZW.
    if series.keyframe.compression != 1 and series.ndim == 2:
        with opened(path) as image:
            return np.asarray(image)
    return np.asarray(series.asarray())


def count_planes(path: Path) -> int | None:
    """From the header alone: 0 for an 8-bit picture, and None for a damaged file."""
    try:
        with _stored(path) as stored:
            return stored.sides[0] if stored.holds_measurements else 0
    except UnreadableImageError:
        return None


def read_planes(path: Path, count: int) -> NDArray[Any]:
    """Count × height × width, from PNG, TIFF, `.npy`, `.fimg` or `.dumm`."""
    with _stored(path) as stored:
        if not stored.holds_measurements:
            cause = "it is a picture for display, or otherwise no grid of measured values"
            raise UnreadableImageError(path, cause, "Export the data as 16-bit or float images")
        planes, height, width = stored.sides
        require_size(path, height, width)
        if planes != count:
            cause = f"it has {planes} channel{'s' * (planes > 1)}, not {count}"
            raise UnreadableImageError(path, cause, "Check its name and its modality")
        pixels = stored.decode().squeeze()
        if pixels.shape == (height, width, planes):
            pixels = np.moveaxis(pixels, 2, 0)
        return pixels.reshape(planes, height, width)


def require_same_shape(path: Path, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape != expected:
        sizes = [f"{width} × {height}" for height, width in (shape, expected)]
        cause = f"it has {sizes[0]} pixels, but the image that it goes with has {sizes[1]}"
        raise UnreadableImageError(path, cause, "Use files of the same measurement")


def read_given_mask(path: Path | None, shape: tuple[int, ...]) -> Mask | None:
    if path is None:
        return None
    mask = read_mask(path)
    require_same_shape(path, mask.shape, shape)
    return mask
