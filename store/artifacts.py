"""Files that are stored once, under the SHA-256 of their content."""

import os
import tempfile
import uuid
from pathlib import Path

from phytoflow.store.errors import InputError
from phytoflow.store.hashing import digest_of, digest_of_file


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a crash, sees the old file or the new one and never half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = f"results cannot be written here ({error.strerror})"
        raise InputError(folder, cause, "Choose another --out") from error


class Artifacts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / digest

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        if not self.is_intact(digest):
            write_atomically(self.path(digest), content)
        return digest

    def is_intact(self, digest: str) -> bool:
        return self.path(digest).exists() and digest_of_file(self.path(digest)) == digest

    def get(self, digest: str) -> bytes:
        """Nothing is ever built on a file that was changed after it was stored."""
        path, fix = self.path(digest), "Restore it, or delete it and run again"
        if not path.exists():
            raise InputError(path, "this stored file is lost", fix)
        if digest_of(content := path.read_bytes()) != digest:
            raise InputError(path, "this stored file was changed", fix)
        return content
