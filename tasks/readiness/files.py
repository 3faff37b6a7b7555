"""Find the captures in a folder, and checksum their files where they lie."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from phytoflow.store import schema
from phytoflow.store.catalog import replace_rows
from phytoflow.store.errors import InputError, UnreadableImageError, some
from phytoflow.store.hashing import digest_of_file, key_of
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.store.requests import RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.parallel import batches, each_image
from phytoflow.tasks.readiness import rgb
from phytoflow.tasks.readiness.cameras import Camera
from phytoflow.tasks.readiness.captures import Found, files_of, find_captures
from phytoflow.tasks.readiness.facilities import SNAPSHOTS
from phytoflow.tasks.readiness.masks import MARK
from phytoflow.tasks.readiness.walking import signature_of, visible_files
from phytoflow.tasks.sensors.contract import Capture, Signal
from phytoflow.tasks.sensors.registry import PHOTOS, SENSORS

UNREAD = (
    "arw avif bmp cr2 cr3 dng gif heic heif nef webp "
    "fimg dumm npy raw dat bil bip bsq ply xyz las laz pcd e57"
)
IMAGE_SUFFIXES = rgb.SUFFIXES | {f".{each}" for each in UNREAD.split()}
"""Such a file is named if it is not measured."""


@dataclass(frozen=True)
class RawFile:
    path: Path
    name: str
    """The path below the folder that the user named, with forward slashes."""
    sha256: str = ""
    taken: datetime | None = None
    signature: str = ""

    @property
    def node(self) -> Node:
        return Node(self.sha256, "image", self.name, self.sha256, {"path": str(self.path)})


@dataclass(frozen=True)
class Photo(RawFile):
    """A capture of any modality, under the name of its main file."""

    camera: Camera = field(default=Camera.of(modality="rgb"), compare=False)
    companions: Mapping[str, RawFile] = field(default_factory=dict, compare=False)

    @property
    def files(self) -> list[RawFile]:
        return [self, *self.companions.values()]

    @property
    def nodes(self) -> list[Node]:
        return [file.node for file in self.files]

    @property
    def content(self) -> str:
        """Stands for all that decides its values."""
        if self.camera.modality in PHOTOS:
            return self.sha256
        others = {role: file.sha256 for role, file in self.companions.items()}
        return key_of(self.sha256, others, self.camera.reading)

    @contextmanager
    def signal(self) -> Iterator[Signal]:
        """What is made inside is sure to come from the bytes that were checksummed."""
        capture = Capture(self.path, {role: file.path for role, file in self.companions.items()})
        try:
            yield SENSORS[str(self.camera.modality)].read(capture, self.camera.sensor_options)
            if any(signature_of(file.path) != file.signature for file in self.files):
                raise UnreadableImageError(self.path, "it changed during the run", "Run again")
        except OSError as error:
            raise UnreadableImageError(self.path, str(error.strerror)) from error


@dataclass(frozen=True)
class Folder:
    path: Path
    photos: list[Photo]
    unreadable: dict[str, str]
    """The cause, by name, for the captures that cannot even be opened."""
    unsupported: list[str]
    indexes: list[RawFile]
    """A facility's own lists of the images."""


def _facts(
    path: Path, known: dict[str, Any] | None, is_photo: bool, checksum: bool
) -> dict[str, Any]:
    """The catalog's row for a file. An unchanged file is not opened."""
    try:
        signature = signature_of(path)
        if not known or known["signature"] != signature:
            known = {"path": str(path), "signature": signature, "sha256": None, "taken": None}
            known["is_mask"] = False
            with suppress(*() if is_photo else [UnreadableImageError]), rgb.opened(path) as image:
                known["is_mask"] = image.info.get("Software") == MARK
                with suppress(OSError, ValueError, SyntaxError):  # Damaged EXIF spoils no pixel.
                    known["taken"] = rgb.time_taken(image)
        if checksum and not known["sha256"]:
            return known | {"sha256": digest_of_file(path)}
    except OSError as error:
        raise UnreadableImageError(path, str(error.strerror)) from error
    return known


def _all_facts(
    workspace: Workspace, paths: list[Path], photos: Collection[Path], checksum: bool
) -> dict[Path, dict[str, Any] | UnreadableImageError]:
    for path in paths:
        if re.search("[\ud800-\udfff]", str(path)):
            raise InputError(ascii(str(path)), "the name is not valid UTF-8", "Rename the file")
    catalog, workers = workspace.catalog, workspace.settings.workers
    rows = catalog.rows_with(schema.files.c.path, [str(path) for path in paths])
    known = {Path(row["path"]): dict(row) for row in rows}
    # Listing is quick, and a bar for it would only be noise.
    progress = Progress("Checksumming", len(paths) if checksum else 0)
    found: dict[Path, dict[str, Any] | UnreadableImageError] = {}
    for batch in batches(paths, 4 * workers):
        outcomes = each_image(
            lambda path: _facts(path, known.get(path), path in photos, checksum),
            batch,
            workers,
            progress,
        )
        found |= dict(zip(batch, outcomes, strict=True))
        changed = [
            f for path in batch if isinstance(f := found[path], dict) and f != known.get(path)
        ]
        with catalog.transaction() as connection:
            replace_rows(connection, schema.files, changed)
    return found


def no_usable_image(images: Path, unreadable: dict[str, str]) -> InputError:
    alike = defaultdict(list)
    for name, cause in unreadable.items():
        alike[cause].append(name)
    causes = some((f"{some(names, 2)}: {cause}" for cause, names in alike.items()), 3)
    fix = "Check the files, and their camera's options in the project file"
    return InputError(images, f"no image here can be read ({causes})", fix)


def _nothing_found(request: RunRequest, others: list[str]) -> InputError:
    kind = f"{request.modality} image" if request.modality else "PNG, JPEG or TIFF image"
    if not others:
        return InputError(
            request.images, f"there is no {kind} here", "Name the folder of the photos"
        )
    cause = f"there is no {kind} here, and {some(others, 3)} cannot be measured alone"
    fix = "A reference needs its cube, and a cube its header. Else pass --modality, or convert it"
    return InputError(request.images, cause, fix)


def _listed(request: RunRequest, only: Collection[Path] | None) -> tuple[dict[Path, str], Found]:
    """The files that the user named, and their captures. One file's partners lie beside it."""
    images = request.images
    if images.is_dir():
        paths = visible_files(images) if only is None else sorted(only)
        names = {path: path.relative_to(images).as_posix() for path in paths}
        return names, find_captures(names, request)
    if not images.exists():
        raise InputError(images, "there is no such folder", "Check the path")
    beside = {path: path.name for path in sorted(images.parent.iterdir()) if path.is_file()}
    found = [each for each in find_captures(beside, request) if images in files_of(each[0])]
    return (names := {images: images.name}), found or find_captures(names, request)


def scan(
    workspace: Workspace,
    request: RunRequest,
    *,
    checksum: bool,
    only: Collection[Path] | None = None,
) -> Folder:
    """`only` stands in for the folder's files, so that those still being copied can be left out."""
    images, (names, found) = request.images, _listed(request, only)
    indexes = [path for path in names if path.name.lower() == SNAPSHOTS]
    used = list(dict.fromkeys([*(path for each, _ in found for path in files_of(each)), *indexes]))
    shots = {capture.path for capture, camera in found if camera.modality in PHOTOS}
    facts = _all_facts(workspace, used, shots, checksum)

    def fields(path: Path) -> tuple[Any, ...]:
        row, name = facts[path], names.get(path, path.name)
        if isinstance(row, UnreadableImageError):
            return path, name
        return path, name, row["sha256"] or "", row["taken"], row["signature"]

    photos, unreadable = [], {}
    for capture, camera in found:
        companions = {role: RawFile(*fields(path)) for role, path in capture.companions.items()}
        photo = replace(Photo(*fields(capture.path)), camera=camera, companions=companions)
        rows = [facts[file.path] for file in photo.files]
        if failed := next((row for row in rows if isinstance(row, UnreadableImageError)), None):
            unreadable[photo.name] = failed.about(photo.path)
            photos.append(replace(photo, sha256=""))
        elif isinstance(rows[0], dict) and not rows[0]["is_mask"]:
            photos.append(photo)
    others = [
        n
        for path, n in names.items()
        if path.suffix.lower() in IMAGE_SUFFIXES and path not in facts
    ]
    if not photos:
        raise _nothing_found(request, others if images.is_dir() else [images.name])
    if len(unreadable) == len(photos):
        raise no_usable_image(images, unreadable)
    root = images if images.is_dir() else images.parent
    return Folder(root, photos, unreadable, others, [RawFile(*fields(path)) for path in indexes])
