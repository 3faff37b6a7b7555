"""Find the photos in a folder, and checksum them where they lie."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from phytoflow.store import schema
from phytoflow.store.catalog import replace_rows
from phytoflow.store.errors import InputError, UnreadableImageError, some
from phytoflow.store.hashing import digest_of_file, key_of
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.parallel import batches, each_image
from phytoflow.tasks.readiness import rgb
from phytoflow.tasks.readiness.masks import MARK

OTHER_PHOTO_SUFFIXES = frozenset(
    {".arw", ".avif", ".bmp", ".cr2", ".cr3", ".dng", ".gif", ".heic", ".heif", ".nef", ".webp"}
)
SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


@dataclass(frozen=True)
class Photo:
    path: Path
    name: str
    """The path below the folder that the user named, with forward slashes."""
    sha256: str = ""
    taken: datetime | None = None

    @property
    def node(self) -> Node:
        return Node(self.sha256, "image", self.name, self.sha256, {"path": str(self.path)})


@dataclass(frozen=True)
class Folder:
    path: Path
    photos: list[Photo]
    unreadable: dict[str, str]
    """The cause, by name, for the photos that cannot even be opened."""
    unsupported: list[str]


def _visible(root: Path) -> Iterator[tuple[str, list[str]]]:
    def refuse(error: OSError) -> None:
        raise InputError(error.filename, str(error.strerror), "Make the folder readable")

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        # Links are followed, so a folder can be met twice, or inside itself.
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n not in SYSTEM_FOLDERS)
        yield folder, [name for name in names if name[0] != "."]


def visible_files(root: Path) -> list[Path]:
    return sorted(Path(folder, name) for folder, names in _visible(root) for name in names)


def signature_of(path: Path | str) -> str:
    """Copying tools restore the modification time, but nothing can restore the change time."""
    status = os.stat(path)  # noqa: PTH116
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def state_of(*places: Path | None) -> str:
    """Changes with any file in these folders, or any of these files. Paths would be 3× slower."""
    signatures = []
    for place in filter(None, places):
        found = _visible(place) if place.is_dir() else [(str(place.parent), [place.name])]
        for path in (f"{folder}/{name}" for folder, names in found for name in names):
            with suppress(OSError):
                signatures.append(path + signature_of(path))
    return key_of(sorted(signatures))


def _facts(path: Path, known: dict[str, Any] | None, checksum: bool) -> dict[str, Any]:
    """The catalog's row for a file. An unchanged file is not opened."""
    try:
        signature = signature_of(path)
        if not known or known["signature"] != signature:
            with rgb.opened(path) as image:
                known = {"path": str(path), "signature": signature, "sha256": None, "taken": None}
                known["is_mask"] = image.info.get("Software") == MARK
                with suppress(OSError, ValueError, SyntaxError):  # Damaged EXIF spoils no pixel.
                    known["taken"] = rgb.time_taken(image)
        if checksum and not known["sha256"]:
            return known | {"sha256": digest_of_file(path)}
    except OSError as error:
        raise UnreadableImageError(path, str(error.strerror)) from error
    return known


def no_usable_image(images: Path, unreadable: dict[str, str]) -> InputError:
    causes = some((f"{name}: {cause}" for name, cause in unreadable.items()), 3)
    return InputError(images, f"no image here can be read ({causes})", "Check the files")


def scan(
    workspace: Workspace, images: Path, *, checksum: bool, only: Collection[Path] | None = None
) -> Folder:
    """`only` stands in for the folder's files, so that those still being copied can be left out."""
    if not images.exists():
        raise InputError(images, "there is no such folder", "Check the path")
    root, paths = images.parent, [images]
    if images.is_dir():
        root, paths = images, visible_files(images) if only is None else sorted(only)
    names = {path: path.relative_to(root).as_posix() for path in paths}
    candidates = [path for path in paths if path.suffix.lower() in rgb.SUFFIXES]
    unsupported = [names[path] for path in paths if path.suffix.lower() in OTHER_PHOTO_SUFFIXES]
    for path in candidates:
        if re.search("[\ud800-\udfff]", str(path)):
            raise InputError(ascii(str(path)), "the name is not valid UTF-8", "Rename the file")

    catalog, workers = workspace.catalog, workspace.settings.workers
    rows = catalog.rows_with(schema.files.c.path, [str(path) for path in candidates])
    known = {Path(row["path"]): dict(row) for row in rows}
    # Listing is quick, and a bar for it would only be noise.
    progress = Progress("Checksumming", len(candidates) if checksum else 0)
    photos, unreadable = [], {}
    for batch in batches(candidates, 4 * workers):
        outcomes = each_image(lambda p: _facts(p, known.get(p), checksum), batch, workers, progress)
        changed = []
        for path, facts in zip(batch, outcomes, strict=True):
            if isinstance(facts, UnreadableImageError):
                unreadable[names[path]] = facts.cause
                photos.append(Photo(path, names[path]))
                continue
            if facts != known.get(path):
                changed.append(facts)
            if not facts["is_mask"]:
                photos.append(Photo(path, names[path], facts["sha256"] or "", facts["taken"]))
        with catalog.transaction() as connection:
            replace_rows(connection, schema.files, changed)

    if not photos:
        fix = f"Convert {some(unsupported, 3)}" if unsupported else "Name the folder of the photos"
        raise InputError(images, "there is no PNG, JPEG or TIFF image here", fix)
    if len(unreadable) == len(photos):
        raise no_usable_image(images, unreadable)
    return Folder(root, photos, unreadable, unsupported)
