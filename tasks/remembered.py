"""A step whose result is one small record, made once and then read back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from phytoflow.lineage.recorder import Recorder, Stage, Step
from phytoflow.store.lineage_records import Kind, Node
from phytoflow.tasks.prefect_task import stage_task

Value = TypeVar("Value", bound=BaseModel)


@dataclass(frozen=True)
class Kept(Generic[Value]):
    value: Value
    node: Node


@dataclass(frozen=True)
class Wanted:
    """A result, named before it is made."""

    stage: Stage
    key: str
    kind: Kind
    name: str


def _in_step(recorder: Recorder, stage: Stage, name: str, work: Callable[[Step], Any]) -> Any:
    with recorder.step(stage, result=name) as step:
        return work(step)


@cache
def _task(stage: Stage) -> Callable[[Recorder, Stage, str, Callable[[Step], Any]], Any]:
    return stage_task(stage)(_in_step)


def recall(recorder: Recorder, key: str, shape: type[Value]) -> Kept[Value] | None:
    if node := recorder.known([key]).get(key):
        return Kept(
            shape.model_validate_json(recorder.workspace.artifacts.get(str(node.sha256))), node
        )
    return None


def remembered(
    recorder: Recorder,
    wanted: Wanted,
    shape: type[Value],
    make: Callable[[Step], tuple[Value, list[Node]]],
) -> Kept[Value]:
    """`make` gives the value and what it came from. It runs once, as a Prefect task."""

    def work(step: Step) -> Kept[Value]:
        value, sources = make(step)
        digest = recorder.workspace.artifacts.put(value.model_dump_json(indent=1).encode())
        return Kept(value, step.made(Node(wanted.key, wanted.kind, wanted.name, digest), *sources))

    kept: Kept[Value] = recall(recorder, wanted.key, shape) or _task(wanted.stage)(
        recorder, wanted.stage, wanted.name, work
    )
    return kept
