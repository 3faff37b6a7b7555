"""From a question about an experiment, in plain words, to its answer."""

from dataclasses import replace

from phytoflow.agents.co_scientist import Conversation
from phytoflow.agents.planning import Reading
from phytoflow.flows.compute import carry_out
from phytoflow.flows.definition import recorded_flow
from phytoflow.flows.lineage_questions import answer_question
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import AskRequest, LineageQuestion, RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.reports.answers import Answer


@recorded_flow("ask", AskRequest, lambda asked: Conversation(Workspace(), asked).experiment)
def ask_flow(recorder: Recorder, request: AskRequest) -> Answer:
    """Ask about an experiment in plain words. Only the images that it needs are measured."""

    def decide() -> dict[str, object]:
        conversation = Conversation(recorder.workspace, request)
        if (reading := conversation.read(recorder)).plan:
            conversation.keep(reading.plan)
        return {
            "reading": reading.model_dump(mode="json"),
            "source": conversation.source.model_dump(mode="json"),
        }

    decided = recorder.settled(("reading", "source"), decide)
    reading, begun = (
        Reading.model_validate(decided["reading"]),
        Answer([], recorder.run.id, backend=request.llm),
    )
    if reading.kind == "lineage":
        found = answer_question(
            recorder, LineageQuestion.of(question=request.question, llm=request.llm)
        )
        return replace(begun, sentences=found.lines)
    if not reading.plan:
        return replace(begun, commentary=[reading.text])
    if reading.text:
        begun = replace(begun, notes=[f"Taken as background, and not used: {reading.text}"])
    out = request.out or recorder.workspace.records / "answers" / recorder.run.id
    source = RunRequest.of(**decided["source"] | {"out": out})
    return carry_out(recorder, reading.plan, source, begun, request.question)
