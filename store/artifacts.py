"""Files that are stored once, under the SHA-256 of their content."""

import os
import uuid
from pathlib import Path

from phytoflow.store.hashing import digest_of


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


class Artifacts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / digest[:2] / digest

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        if not self.path(digest).exists():
            write_atomically(self.path(digest), content)
        return digest

    def get(self, digest: str) -> bytes:
        return self.path(digest).read_bytes()
