"""The things that the lineage is made of."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Kind = Literal[
    "image",
    "metadata",
    "model",
    "mask",
    "traits",
    "row",
    "table",
    "report",
    "file",
    "paper",
    "notes",
    "problem",
    "prompt",
    "reply",
    "proposal",
    "candidate",
    "trial",
    "critique",
    "iteration",
    "recommendation",
    "assessment",
]


@dataclass(frozen=True)
class Node:
    """An input or a result. An input's id is its checksum; a result's id is its key."""

    id: str
    kind: Kind
    name: str
    sha256: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    step_id: str | None = None


@dataclass(frozen=True)
class StepRecord:
    """One run of a stage. Its id is that of the Prefect task run and of the OpenLineage run."""

    id: str
    run_id: str
    stage: str
    stage_version: int
    status: str
    started: datetime
    seconds: float
    parameters: dict[str, Any]
    metrics: dict[str, float]


@dataclass(frozen=True)
class RunRecord:
    """One run of a flow. Its id is that of the Prefect flow run and of the OpenLineage run."""

    id: str
    flow: str
    experiment: str
    status: str
    started: datetime
    seconds: float | None
    parameters: dict[str, Any]
    metrics: dict[str, float]
    code_version: str
    mlflow_run_id: str
