"""The Python API. Each function imports what it needs when called, to keep start-up short."""

from phytoflow.api.images import demo, dry_run, run, segment
from phytoflow.api.servers import down, status, up

__all__ = ["demo", "down", "dry_run", "run", "segment", "status", "up"]
