"""The function that improves a task folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from phytoflow.api.working import working

if TYPE_CHECKING:
    from phytoflow.tasks.reports.optimized_stage import OptimizeResult


def optimize(task: str | Path, *, quiet: bool = False, **options: Any) -> OptimizeResult:
    """Improve the score of the task in a folder. The options are those of `phytoflow optimize`."""
    from phytoflow.store.requests import OptimizeRequest
    from phytoflow.tasks.optimization.stage import checked_task

    request = OptimizeRequest.of(task=task, **options)
    checked_task(request)
    with working(request, quiet):
        from phytoflow.flows.definition import start
        from phytoflow.flows.optimization import optimize_flow

        return start(optimize_flow, request)
