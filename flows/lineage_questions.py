"""From a question about the record, in plain words, to its answer."""

from phytoflow.agents.archivist import answer_built_in, answer_by_llm
from phytoflow.flows.definition import recorded_flow
from phytoflow.lineage.answers import Answer
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import BUILT_IN, LineageQuestion


def answer_question(recorder: Recorder, request: LineageQuestion) -> Answer:
    if request.llm == BUILT_IN:
        return answer_built_in(request.question)
    return answer_by_llm(recorder, request)


@recorded_flow("lineage-ask", LineageQuestion, lambda _: "lineage-questions")
def lineage_ask_flow(recorder: Recorder, request: LineageQuestion) -> Answer:
    """Ask in plain words where a result came from, what a run cost or what has changed."""
    return answer_question(recorder, request)
