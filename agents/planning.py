"""One contract for understanding a question, filled by the built-in grammar or a language model."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from phytoflow.agents.builtin.planner import understand
from phytoflow.store.errors import InputError
from phytoflow.store.plans import Outline, Plan
from phytoflow.store.problems import Record
from phytoflow.tasks.analysis.design import Design, chosen_images
from phytoflow.tasks.analysis.features import target_of
from phytoflow.tasks.reports.claims import without_figures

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


def check_plan(design: Design, plan: Plan) -> None:
    if plan.experiment != design.outline.name:
        raise InputError(plan.experiment, "it is not this experiment", f"Use {design.outline.name}")
    chosen_images(design, plan)
    if plan.task != "describe":
        design.formula(plan.formula or "")
    if plan.task == "predict":
        target_of(design, plan)


def read_built_in(design: Design, view: QuestionView) -> Reading:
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
            formula=design.formula(formula).text,
            by="plant",
        )
    if found.kind in ("unclear", "lineage"):
        return Reading(kind=found.kind, plan=plan, text=found.ask_back)
    assert plan
    check_plan(design, plan)
    return Reading(kind="plan", plan=plan, text=found.set_aside)


def _general(text: str, outline: Outline) -> str:
    """A sentence that names one of the experiment's plants or genotypes was computed by nothing."""
    names = [*outline.levels["plant_id"], *outline.levels.get("genotype", [])]

    def claims(sentence: str) -> bool:
        folded = sentence.casefold()
        near = (name.casefold() for name in names if name.casefold() in folded)
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", folded) for name in near)

    sentences = re.split(r"(?<=[.!?])\s+", without_figures(text))
    return " ".join(UNCHECKED if claims(each) else each for each in sentences)


def read_by_llm(recorder: "Recorder", model: str, design: Design, view: QuestionView) -> Reading:
    from phytoflow.agents.client import Role
    from phytoflow.agents.single_turn import consult

    def fault(reading: Reading) -> str | None:
        if reading.kind != "plan":
            return None if reading.text or reading.kind == "lineage" else "text is empty"
        try:
            if reading.plan:
                check_plan(design, reading.plan)
        except InputError as error:
            return str(error)
        return None if reading.plan else "the plan is missing"

    reading, node = consult(
        recorder, model, Role("planner", "planner", Reading), view, view.question, fault
    )
    recorder.attach("result", [(node, "")])
    if reading.kind == "plan":
        return Reading(kind="plan", plan=reading.plan)
    return Reading(
        kind=reading.kind,
        text=_general(reading.text, view.outline) if reading.kind == "biology" else reading.text,
    )
