"""What the Co-Scientist needs from the side that has the images."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from phytoflow.store.plans import Outline, Plan

if TYPE_CHECKING:
    from phytoflow.lineage.recorder import Recorder
    from phytoflow.tasks.reports.answers import Answer


class ComputeAgent(Protocol):
    """It takes only names and plans, which are JSON, and so can stand where the images are."""

    def experiments(self) -> list[str]: ...

    def outline(self, experiment: str) -> Outline: ...

    def checked(self, plan: Plan) -> Plan:
        """The plan with its formula in one spelling. Raises if the experiment cannot answer it."""

    def carry_out(self, plan: Plan, recorder: "Recorder", out: Path, llm: str) -> "Answer":
        """Compute what is missing or stale, report progress, and record the results."""
