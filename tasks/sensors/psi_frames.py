"""PSI's binary images: `.fimg` parameter images and `.dumm` camera frames."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phytoflow.store.errors import UnreadableImageError

HEADERS = {".fimg": struct.Struct("<2i"), ".dumm": struct.Struct("<4i")}
"""Width and height; in a frame also the bits and the bytes of a pixel."""
PIXEL_TYPES = {1: "u1", 2: "<u2", 4: "<f4"}


def map_psi_image(path: Path) -> NDArray[Any]:
    """Planes × height × width, left on disk."""
    header = HEADERS[path.suffix.lower()]
    with path.open("rb") as file:
        width, height, *depth = header.unpack(file.read(header.size))
    pixel_bytes = depth[1] if depth else 4
    if min(width, height) < 1 or pixel_bytes not in PIXEL_TYPES:
        raise UnreadableImageError(path, "its header is not that of a PSI image")
    size, plane = path.stat().st_size - header.size, width * height * pixel_bytes
    if size not in (plane, 4 * plane):
        cause = (
            f"its header says {width} × {height} pixels, or {plane:,} bytes, but it has {size:,}"
        )
        raise UnreadableImageError(path, cause, "Copy or export it again")
    shape = (size // plane, height, width)
    return np.memmap(path, PIXEL_TYPES[pixel_bytes], "r", header.size, shape)
