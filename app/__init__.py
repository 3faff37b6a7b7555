"""phytoflow: from plant images to traits and findings, with the origin of every number."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phytoflow import lineage
    from phytoflow.api import (
        demo,
        discover,
        down,
        dry_run,
        frame,
        predict,
        run,
        segment,
        status,
        up,
    )

__all__ = [
    "demo",
    "discover",
    "down",
    "dry_run",
    "frame",
    "lineage",
    "predict",
    "run",
    "segment",
    "status",
    "up",
]

# The libraries read these as they are imported, and the local servers inherit them.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Otherwise LiteLLM fetches its price list at import, and reads any .env file that it finds.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_MODE": "PRODUCTION",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # By default MLflow forgets a trace that is still open after an hour.
    "MLFLOW_TRACE_BUFFER_TTL_SECONDS": str(30 * 24 * 3600),
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> Any:
    """Loads the API on first use, which keeps the command line quick to start."""
    if name not in __all__:
        raise AttributeError(f"module 'phytoflow' has no attribute {name!r}")
    if name == "lineage":
        return import_module("phytoflow.lineage")

    return getattr(import_module("phytoflow.api"), name)
