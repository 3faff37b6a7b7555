"""What a search may vary: declared parameters, and the text of files."""

import math
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from phytoflow.store.problems import Record

Value = bool | int | float | str


class Parameter(Record):
    """Either `choices`, or a range, which is of whole numbers if its ends are written so."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    start: Value
    axis: str = ""
    """Parameters that belong together. A team takes an axis."""
    choices: list[Value] = []
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    only_with: dict[str, list[Value]] = {}
    """It has an effect only while one of these parameters has one of these values."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.low is None or self.high is None) != bool(self.choices):
            raise ValueError("give either choices, or low and high")
        if not self.choices and not (0 if self.log else -math.inf) < self.ends[0] < self.ends[1]:
            raise ValueError("low must be under high, and over 0 for log")
        if not self.allows(self.start):
            raise ValueError("its start is not among its values")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return self.low or 0, self.high or 0

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def allows(self, value: Value) -> bool:
        if self.choices:
            return value in self.choices
        is_number = type(value) in ((int,) if self.is_whole else (int, float))
        return is_number and self.ends[0] <= float(value) <= self.ends[1]

    def place(self, value: Value) -> float:
        """From 0 at the low end to 1 at the high end."""
        low, high, own = (
            math.log(each) if self.log else each for each in (*self.ends, float(value))
        )
        return (own - low) / (high - low)

    def at(self, place: float) -> Value:
        if self.choices:
            return self.choices[min(int(place * len(self.choices)), len(self.choices) - 1)]
        low, high = self.ends
        value = low * (high / low) ** place if self.log else low + place * (high - low)
        tidy = round(value) if self.is_whole else float(f"{value:.3g}")
        return min(max(tidy, low), high)


Space = dict[str, Parameter]


def is_active(parameter: Parameter, values: dict[str, Value]) -> bool:
    needs = parameter.only_with.items()
    return not needs or any(values[name] in wanted for name, wanted in needs)


def in_effect(space: Space, values: dict[str, Value]) -> dict[str, Value]:
    """A parameter with no effect is put back to its start, so that it makes no new candidate."""
    return {
        name: values[name] if is_active(each, values) else each.start
        for name, each in space.items()
    }


class Edit(Record):
    file: str
    old: str = Field(description="Text that is in the file exactly once. Empty replaces the file.")
    new: str


class Change(Record):
    parameters: dict[str, Value] = Field(default={}, description="New values, by name.")
    edits: list[Edit] = []


class Design(Record):
    """All that sets one candidate apart. With a seed, it reproduces a run."""

    parameters: dict[str, Value] = {}
    files: dict[str, str] = {}
