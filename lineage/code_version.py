"""Which code is running."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from phytoflow.store.hashing import digest_of


@cache
def code_version() -> str:
    """The release and a hash of the installed source, which also tells edited copies apart."""
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    digest = digest_of(b"".join(path.read_bytes() for path in sources))
    return f"{version('phytoflow')}+{digest[:12]}"
