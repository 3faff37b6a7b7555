"""A language model says what an answer may mean. Code checks each sentence against the tables."""

from dataclasses import dataclass, replace

from pydantic import Field

from phytoflow.lineage.recorder import Recorder
from phytoflow.store.errors import ServiceError, counted
from phytoflow.store.problems import Record
from phytoflow.store.secrets import without_secrets
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.faults import fault_in


class Interpretation(Record):
    sentences: list[str] = Field(max_length=6)


@dataclass(frozen=True)
class AnswerView:
    question: str
    answer: Answer


def interpreted(recorder: Recorder, question: str, answer: Answer) -> Answer:
    """The computed answer stands whatever the model does, and a note says what was lost."""
    from phytoflow.agents.client import Role
    from phytoflow.agents.single_turn import consult

    role = Role("interpreter", "interpreter", Interpretation)
    try:
        reply, node = consult(
            recorder, answer.backend, role, AnswerView(question, answer), question
        )
    except ServiceError as error:
        cause = without_secrets(error.cause, recorder.workspace.settings)
        return replace(answer, notes=[*answer.notes, f"There is no interpretation: {cause}."])
    kept = [each for each in reply.sentences if not fault_in(each, answer)]
    lost = len(reply.sentences) - len(kept)
    note = f"Left out, as the tables do not bear it out: {counted(lost, 'sentence')} of the LLM's."
    return replace(
        answer,
        commentary=kept,
        notes=[*answer.notes, *[note] * bool(lost)],
        nodes=[*answer.nodes, node],
    )
