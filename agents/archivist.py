"""Turn a question about the record into a query, by the built-in grammar or a language model."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from phytoflow.agents.builtin.archivist import RecordView, plan_query
from phytoflow.lineage import queries, wording
from phytoflow.lineage.answers import Answer, answer
from phytoflow.lineage.references import ABOUT_THE_RECORD, resolve
from phytoflow.store.errors import InputError
from phytoflow.store.lineage_queries import Query
from phytoflow.store.requests import LineageQuestion
from phytoflow.store.workspace import Workspace

if TYPE_CHECKING:
    from phytoflow.lineage.recorder import Recorder

RECENT_RUNS = 20


def view_of_record(question: str) -> RecordView:
    catalog = Workspace().catalog
    runs = [run for run in queries.runs() if run.flow not in ABOUT_THE_RECORD]

    def is_known(name: str) -> bool:
        try:
            return bool(resolve(catalog, name))
        except InputError:
            return False

    def latest_runs(filters: dict[str, Any]) -> list[str]:
        listed = queries.runs(**dict(filters, status=filters.get("status", "completed")))
        return [run.id for run in listed if run.flow not in ABOUT_THE_RECORD]

    return RecordView(
        question,
        datetime.now(UTC).date(),
        sorted({run.experiment for run in runs}),
        [str(line) for _, line in wording.runs(runs[:RECENT_RUNS])],
        is_known,
        latest_runs,
    )


def _explained(query: Query, backend: str) -> Answer:
    found = answer(query)
    return replace(
        found, facts=[("", f"Understood by {backend} as: {query.command}"), *found.facts]
    )


def answer_built_in(question: str) -> Answer:
    return _explained(plan_query(view_of_record(question)), "the built-in grammar")


def answer_by_llm(recorder: "Recorder", request: LineageQuestion) -> Answer:
    from phytoflow.agents.client import Role
    from phytoflow.agents.single_turn import consult

    role, view = Role("archivist", "archivist", Query), view_of_record(request.question)
    return _explained(consult(recorder, request.llm, role, view, request.question)[0], request.llm)
