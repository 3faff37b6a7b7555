"""FLIR's radiometric JPEG: a rendering, with the sensor's counts and calibration in its header."""

import struct
from contextlib import suppress
from pathlib import Path

import numpy as np

from phytoflow.store.arrays import Floats
from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.sensors.contract import require_size

SUFFIXES = frozenset({".jpg", ".jpeg"})
APP1, START_OF_SCAN = 0xFFE1, 0xFFDA


def is_radiometric(path: Path) -> bool:
    """Reads only the first few bytes of each segment before the picture."""
    with suppress(OSError, struct.error), path.open("rb") as file:
        marker, position = 0xFFD8, 2
        while marker > 0xFF00 and marker != START_OF_SCAN:
            file.seek(position)
            marker, length, name = struct.unpack(">HH5s", file.read(9))
            if (marker, name) == (APP1, b"FLIR\0"):
                return True
            position += 2 + length
    return False


def read_flir(path: Path, emissivity: float | None) -> Floats:
    """°C, by the camera's Planck constants and the distance, air and reflection set on it."""
    from flyr import records, unpack

    if not is_radiometric(path):
        cause = "it is a picture with no FLIR radiometric data in it"
        raise UnreadableImageError(path, cause, "Use the camera's own file, or export temperatures")
    try:
        with path.open("rb") as file:
            block = records.extract_flir_app1(file)
            block.seek(records.parse_flir_records(block)[records.RecordIndex.RAW_DATA.value][2])
            width, height = struct.unpack("<2xHH", block.read(6))
            require_size(path, height, width)
            file.seek(0)
            thermogram = unpack(file)
        if emissivity:
            thermogram = thermogram.adjust_metadata(emissivity=emissivity)
        with np.errstate(all="ignore"):
            return np.asarray(thermogram.celsius)
    except (OSError, ValueError, KeyError, SyntaxError, ArithmeticError, struct.error) as error:
        raise UnreadableImageError(path, f"its radiometric data is damaged ({error})") from error
