"""A result that a later run in the same process can use without reading it all again."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from phytoflow.lineage.recorder import Recorder
from phytoflow.store.lineage_records import Node

Value = TypeVar("Value")


@dataclass(frozen=True)
class Held(Generic[Value]):
    """It comes with what a run that uses it must record in order to be replayed."""

    value: Value
    inputs: list[tuple[Node, str | Path]]
    pinned: dict[str, str]

    @classmethod
    def made(cls, recorder: Recorder, make: Callable[[], Value]) -> "Held[Value]":
        return cls(make(), list(recorder.inputs), dict(recorder.pinned))

    def used(self, recorder: Recorder) -> Value:
        recorder.attach("input", [each for each in self.inputs if each not in recorder.inputs])
        recorder.pin(**self.pinned)
        return self.value
