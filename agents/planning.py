"""One contract for understanding a question, filled by the built-in grammar or a language model."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from phytoflow.agents.builtin.planner.understanding import understand
from phytoflow.agents.compute_agent import ComputeAgent
from phytoflow.store.errors import InputError
from phytoflow.store.plans import Outline, Plan
from phytoflow.store.problems import Record
from phytoflow.tasks.reports.claims import without_figures
from phytoflow.tasks.reports.evidence import names_in

if TYPE_CHECKING:
    from phytoflow.lineage.recorder import Recorder

UNCHECKED = "[A sentence about this experiment was left out.]"


class Reading(Record):
    kind: Literal["plan", "lineage", "biology", "unclear"]
    plan: Plan | None = None
    text: str = Field(default="", description="The question back, or the answer on biology.")


@dataclass(frozen=True)
class QuestionView:
    question: str
    outline: Outline
    previous: Plan | None

    def likeliest(self, values: list[str], most: int) -> list[str]:
        """A long list of labels is cut, but not those that the question names."""
        asked = self.question.casefold()
        return sorted(values, key=lambda value: value.casefold() not in asked)[:most]


def read_as_json(agent: ComputeAgent, view: QuestionView) -> Reading:
    """A program may hand over the plan itself."""
    try:
        plan = Plan.model_validate({"experiment": view.outline.name} | json.loads(view.question))
    except ValueError as error:
        cause = " ".join(re.sub(r"\[type=.*\]|For further.*", "", str(error)).split())
        raise InputError("The plan", cause, "See `plan` in the output of --json") from error
    return Reading(kind="plan", plan=_checked(agent, view, plan))


def _checked(agent: ComputeAgent, view: QuestionView, plan: Plan) -> Plan:
    if plan.experiment != view.outline.name:
        raise InputError(plan.experiment, "it is not this experiment", f"Use {view.outline.name}")
    return agent.checked(plan)


def read_built_in(agent: ComputeAgent, view: QuestionView) -> Reading:
    """With a plan, `text` is the part of the message that was taken as background."""
    found = understand(view.question, view.outline, view.previous)
    plan = found.plan
    if found.kind == "predict":
        target = str(found.target)
        formula = (
            json.dumps(target, ensure_ascii=False) if target in view.outline.numbers else target
        )
        plan = Plan(
            experiment=view.outline.name,
            task="predict",
            formula=formula,
            by="plant",
        )
    if found.kind in ("unclear", "lineage"):
        return Reading(kind=found.kind, plan=plan, text=found.ask_back)
    assert plan
    return Reading(kind="plan", plan=_checked(agent, view, plan), text=found.set_aside)


def _general(text: str, outline: Outline) -> str:
    """A sentence that names one of the experiment's plants or genotypes was computed by nothing."""
    sentences = re.split(r"(?<=[.!?])\s+", without_figures(text))
    return " ".join(UNCHECKED if names_in(each, outline.subjects) else each for each in sentences)


def read_by_llm(
    recorder: "Recorder", model: str, agent: ComputeAgent, view: QuestionView
) -> Reading:
    from phytoflow.agents.client import Role
    from phytoflow.agents.single_turn import consult

    def fault(reading: Reading) -> str | None:
        if reading.kind != "plan":
            return None if reading.text or reading.kind == "lineage" else "text is empty"
        try:
            if reading.plan:
                _checked(agent, view, reading.plan)
        except InputError as error:
            return str(error)
        return None if reading.plan else "the plan is missing"

    reading, node = consult(
        recorder, model, Role("planner", "planner", Reading), view, view.question, fault
    )
    recorder.attach("result", [(node, "")])
    if reading.kind == "plan" and reading.plan:
        return Reading(kind="plan", plan=agent.checked(reading.plan))
    return Reading(
        kind=reading.kind,
        text=_general(reading.text, view.outline) if reading.kind == "biology" else reading.text,
    )
