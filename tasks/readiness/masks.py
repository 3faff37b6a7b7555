"""Masks as PNG files."""

import io
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from phytoflow.store.arrays import Mask
from phytoflow.store.artifacts import Artifacts
from phytoflow.store.errors import InputError, UnreadableImageError
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.readiness.rgb import opened, read_rgb

MARK = "phytoflow mask"


def pack_mask(mask: Mask) -> bytes:
    """One bit a pixel, for the artifact store."""
    return cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()


def unpack_mask(content: bytes) -> Mask:
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE))


def export_mask(mask: Mask) -> bytes:
    """Eight bits a pixel, marked so that it is never mistaken for a photo, nor a photo for it."""
    notes, file = PngInfo(), io.BytesIO()
    notes.add_text("Software", MARK)
    Image.fromarray(mask).save(file, "PNG", pnginfo=notes, compress_level=1)
    return file.getvalue()


def _is_exported_mask(path: Path) -> bool:
    try:
        with opened(path) as image:
            return image.info.get("Software") == MARK
    except UnreadableImageError:
        return False


def read_mask(path: Path) -> Mask:
    """Anything that is not black is plant."""
    return np.asarray(read_rgb(path).any(axis=2), np.uint8) * np.uint8(255)


def mask_paths(names: Iterable[str], out: Path) -> dict[str, Path]:
    """Where each photo's mask goes. Nothing but an earlier mask of ours may be there."""
    owners: dict[Path, str] = {}
    for name in names:
        path = (out / name).with_suffix(".png")
        if path in owners:
            cause = f"{owners[path]} and {name} would both have this mask"
            raise InputError(path, cause, "Rename one of them")
        if path.exists() and not _is_exported_mask(path):
            raise InputError(path, "a mask would overwrite this file", "Choose another --out")
        owners[path] = name
    return {name: path for path, name in owners.items()}


def stored_mask(artifacts: Artifacts, node: Node) -> Mask:
    return unpack_mask(artifacts.get(str(node.sha256)))
