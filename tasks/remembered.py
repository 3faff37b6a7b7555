"""A step whose result is one small record, made once and then read back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import NodeFile, Stage, Step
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


def remembered(
    recorder: Recorder,
    wanted: Wanted,
    shape: type[Value],
    make: Callable[[Step], tuple[Value, list[Node]]],
    outline: Callable[[Value], dict[str, Any]] = lambda _: {},
) -> Kept[Value]:
    """`make` gives the value and what it came from. It runs once, as a Prefect task.

    `outline` gives the node's details. Under "predictions" it lists the artifacts that the value
    names, which `verify` then checks and `replay` compares.
    """
    artifacts = recorder.workspace.artifacts

    def work(step: Step) -> Kept[Value]:
        value, sources = make(step)
        digest = artifacts.put(value.model_dump_json(indent=1).encode())
        details = {name: each for name, each in outline(value).items() if each is not None}
        for part in details.get("predictions", []):
            step.files.append(NodeFile(wanted.key, artifacts.path(part), part))
        node = Node(wanted.key, wanted.kind, wanted.name, digest, details)
        return Kept(value, step.made(node, *sources))

    if node := recorder.recall(wanted.key, wanted.kind, wanted.name):
        return Kept(shape.model_validate_json(artifacts.get(str(node.sha256))), node)
    kept: Kept[Value] = _task(wanted.stage)(recorder, wanted.stage, wanted.name, work)
    return kept
