"""The functions that learn from tables."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from phytoflow.api.terminal import print_facts
from phytoflow.api.working import working

if TYPE_CHECKING:
    from phytoflow.store.problems import Problem
    from phytoflow.store.requests import DiscoverRequest
    from phytoflow.tasks.evaluation.prediction_stage import PredictResult
    from phytoflow.tasks.reports.study_stage import DiscoverResult

MAX_WITHHELD = 20


def _request(table: str | Path, question: str, options: dict[str, Any]) -> DiscoverRequest:
    from phytoflow.store.requests import DiscoverRequest

    return DiscoverRequest.of(table=table, question=question, **options)


def _understand(request: DiscoverRequest, quiet: bool) -> Problem:
    """Bad input fails here, before any server starts."""
    from phytoflow.agents.papers import find_papers
    from phytoflow.tasks.framing.problem import preview
    from phytoflow.tasks.framing.summary import summarise

    if request.papers:
        find_papers(request.papers)
    table, problem, _ = preview(request)
    if not quiet:
        empty = table[problem.column].isna().sum()
        withheld = [("Withheld", f"{name}: {why}") for name, why in problem.withheld.items()]
        size = (
            "Table",
            f"{len(table):,} rows, {table.shape[1]:,} columns; {empty:,} rows to predict",
        )
        print_facts([size, *summarise(problem), *withheld[:MAX_WITHHELD]])
    return problem


def frame(table: str | Path, question: str, *, quiet: bool = False, **options: Any) -> Problem:
    """How `discover` would understand the question, with none of the work done."""
    return _understand(_request(table, question, options), quiet)


def discover(
    table: str | Path, question: str, *, quiet: bool = False, **options: Any
) -> DiscoverResult:
    """Search for a model that answers `question`, and score it on a sealed holdout.

    It writes report.html, result.json, predictions.csv and solution.py to `out`. The options are
    those of `phytoflow discover`; `columns` and `role_llms` are dicts, `keep` and `withhold` are
    lists, and `scientist` and `sandbox` can be False.
    """
    request = _request(table, question, options)
    _understand(request, quiet)
    with working(request, quiet):
        from phytoflow.flows.definition import start
        from phytoflow.flows.discovery import discover_flow

        return start(discover_flow, request)


def predict(
    model: str,
    table: str | Path,
    *,
    out: str | Path | None = None,
    sandbox: bool = True,
    quiet: bool = False,
) -> PredictResult:
    """Predict a new table with a model that `discover` registered, as NAME or NAME/VERSION."""
    from phytoflow.store.requests import PredictRequest
    from phytoflow.store.workspace import Workspace
    from phytoflow.tasks.evaluation.prediction_stage import find_model

    request = PredictRequest.of(model=model, table=table, out=out, sandbox=sandbox)
    find_model(Workspace(), model)
    with working(request, quiet):
        from phytoflow.flows.definition import start
        from phytoflow.flows.discovery import predict_flow

        return start(predict_flow, request)
