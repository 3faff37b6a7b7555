"""The functions that users know as `phytoflow.lineage`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from phytoflow.api.working import working
from phytoflow.lineage.exporting import export
from phytoflow.lineage.queries import (
    cost,
    diff,
    downstream,
    draw,
    events,
    impact,
    runs,
    show,
    upstream,
    verify,
)
from phytoflow.store.requests import BUILT_IN, LineageQuestion, ReplayRequest
from phytoflow.store.workspace import Workspace

if TYPE_CHECKING:
    from phytoflow.flows.replay import Replay
    from phytoflow.lineage.answers import Answer
    from phytoflow.lineage.outbox import Sent

__all__ = [
    "ask",
    "cost",
    "diff",
    "downstream",
    "draw",
    "events",
    "export",
    "impact",
    "replay",
    "runs",
    "send",
    "show",
    "upstream",
    "verify",
]


def ask(question: str, *, llm: str | None = None, quiet: bool = False) -> Answer:
    """Turn plain words into one read-only query, and run it."""
    from phytoflow.agents.archivist import answer_built_in

    request = LineageQuestion.of(question=question, llm=llm)
    # With no prompt to record, there is no need for a run.
    if request.llm == BUILT_IN:
        return answer_built_in(request.question)
    with working(request, quiet):
        from phytoflow.flows.definition import start
        from phytoflow.flows.lineage_questions import lineage_ask_flow

        return start(lineage_ask_flow, request)


def replay(reference: str | Path, *, out: str | Path | None = None, quiet: bool = False) -> Replay:
    """Compute a run again from its recorded inputs and decisions, and compare the results."""
    from phytoflow.lineage.originals import run_to_replay

    request = ReplayRequest.of(result=str(reference), out=out)
    original = run_to_replay(Workspace(), request)
    with working(request, quiet):
        from phytoflow.flows.definition import start
        from phytoflow.flows.replay import replay_flow

        return start(replay_flow, request.model_copy(update={"result": original.id}))


def send() -> Sent:
    """Send the events that wait for the OpenLineage endpoint, also those that it refused."""
    from phytoflow.lineage import outbox

    return outbox.send(Workspace(), refused_too=True)
