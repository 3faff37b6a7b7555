"""List a folder's files, and tell whether any has changed, without opening one."""

import os
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from phytoflow.store.errors import InputError

SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})
EXPORTED = ".phytoflow-export"
"""Marks a folder of our own arrays, which must not be measured as if they were new."""
_CHANGES = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
"""Copying tools restore the modification time, but nothing can restore the change time."""


def _visible(root: Path) -> Iterator[tuple[str, list[str]]]:
    def refuse(error: OSError) -> None:
        raise InputError(error.filename, str(error.strerror), "Make the folder readable")

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        # Links are followed, so a folder can be met twice, or inside itself.
        if (real := os.path.realpath(folder)) in seen or EXPORTED in names:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n not in SYSTEM_FOLDERS)
        yield folder, [name for name in names if name[0] != "."]


def visible_files(root: Path) -> list[Path]:
    return sorted(Path(folder, name) for folder, names in _visible(root) for name in names)


def signature_of(path: Path) -> str:
    return ":".join(map(str, _CHANGES(path.stat())))


def state_of(*places: Path) -> int:
    """Within one process, it changes with any of these files, or any file in these folders."""
    signatures = []
    for place in places:
        found = _visible(place) if place.is_dir() else [(str(place.parent), [place.name])]
        for path in (f"{folder}/{name}" for folder, names in found for name in names):
            try:
                signatures.append((path, _CHANGES(os.stat(path))))  # noqa: PTH116 (3× as fast)
            except OSError:
                continue
    return hash(frozenset(signatures))
