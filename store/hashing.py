"""The two hashes that everything is keyed by."""

import hashlib
import json
from pathlib import Path


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def key_of(*parts: object) -> str:
    """The key of a result, from all that decides it. The parts must be JSON values."""
    return digest_of(json.dumps(parts, sort_keys=True).encode())
