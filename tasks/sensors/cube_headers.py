"""The text headers that describe a cube's raw file: ENVI's, and PSI's own."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phytoflow.store.errors import UnreadableImageError

INTERLEAVES = {"bil": "lbs", "bip": "lsb", "bsq": "bls"}
"""The order of lines, bands and samples in the file."""
FIX = "Restore the header that the camera wrote"
_ENVI = re.compile(r"\s*envi\b")
_PSI = re.compile(r"^\s*nbands\s+\d", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    lines: int
    bands: int
    samples: int
    axes: str
    dtype: np.dtype[Any]
    wavelengths: tuple[float, ...] = ()
    """In the file's own unit."""
    offset: int = 0
    scale: float | None = None
    """The stored value of reflectance 1."""
    ignored: float | None = None
    bad_bands: tuple[int, ...] = ()
    bits: int | None = None
    exposure: float | None = None


def _text(path: Path, characters: int = -1) -> str:
    # Only free text, which is not used, has letters outside ASCII.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(characters).lower()


def is_cube_header(path: Path) -> bool:
    """Radiance photos and medical scans also end in .hdr."""
    try:
        start = _text(path, 1000)
    except OSError:
        return True  # So that reading it names the cause.
    return bool(_ENVI.match(start) or _PSI.search(start))


def _choice(fields: dict[str, Any], name: str, allowed: dict[str, str]) -> str:
    if str(fields[name]) not in allowed:
        raise ValueError(f"'{name}' is {fields[name]}, not one of {', '.join(allowed)}")
    return allowed[fields[name]]


def _optional(fields: dict[str, Any], name: str) -> float | None:
    return float(fields[name]) if fields.get(name) else None


def _envi(text: str) -> Header:
    from spectral.io import envi

    # Spectral Python takes only a path, and fails on a byte-order mark or a Latin-1 letter.
    with tempfile.NamedTemporaryFile(buffering=0) as plain:
        plain.write(b"ENVI\n" + text.encode("ascii", "replace"))
        try:
            fields = {"byte order": "0"} | envi.read_envi_header(plain.name)
        except envi.EnviException as error:
            raise ValueError("a list has no closing brace") from error
    real = {code: kind for code, kind in envi.envi_to_dtype.items() if np.dtype(kind).kind != "c"}
    order = _choice(fields, "byte order", {"0": "<", "1": ">"})
    return Header(
        int(fields["lines"]),
        int(fields["bands"]),
        int(fields["samples"]),
        _choice(fields, "interleave", INTERLEAVES),
        np.dtype(order + _choice(fields, "data type", real)),
        tuple(float(each) for each in fields.get("wavelength", ()) if each),
        offset=int(fields.get("header offset", 0)),
        scale=_optional(fields, "reflectance scale factor"),
        ignored=_optional(fields, "data ignore value"),
        bad_bands=tuple(i for i, ok in enumerate(fields.get("bbl", ())) if ok and not float(ok)),
        exposure=_optional(fields, "tint"),
    )


def _psi(text: str) -> Header:
    keys, _, listed = text.replace(",", ".").partition("wavelengths")
    fields = dict(re.findall(r"^\s*(\w+)[ \t]+(\S+)", keys, re.MULTILINE))
    order = _choice(fields, "byteorder", {"i": "<", "m": ">"})
    kind = _choice(fields, "nbits", {"8": "u1"} | dict.fromkeys(("10", "12", "14", "16"), "u2"))
    return Header(
        int(fields["nrows"]),
        int(fields["nbands"]),
        int(fields["ncols"]),
        _choice(fields, "layout", INTERLEAVES),
        np.dtype(order + kind),
        tuple(map(float, listed.partition("wavelengths_end")[0].split())),
        bits=int(fields["nbits"]),
        exposure=_optional(fields, "integrationtime"),
    )


def read_header(path: Path) -> Header:
    text = _text(path)
    if not is_cube_header(path):
        cause = "it is neither an ENVI header, which begins with ENVI, nor PSI's, in UTF-8"
        raise UnreadableImageError(path, cause, FIX)
    try:
        header = _envi(text) if _ENVI.match(text) else _psi(text)
    except KeyError as error:
        raise UnreadableImageError(path, f"it does not give {error}", FIX) from error
    except (ValueError, TypeError) as error:
        raise UnreadableImageError(path, f"it cannot be read: {error}", FIX) from error
    if min(header.lines, header.bands, header.samples) < 1 or header.offset < 0:
        raise UnreadableImageError(path, "it gives a size or an offset that is impossible", FIX)
    return header
