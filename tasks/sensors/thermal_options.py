"""The settings of a thermal camera."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from phytoflow.store.errors import InputError
from phytoflow.store.requests import Request

Unit = Literal["celsius", "kelvin", "fahrenheit"]
Rectangle = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]
"""Left, top, width and height in pixels."""


class ThermalOptions(Request):
    shape: tuple[PositiveInt, PositiveInt] | None = Field(
        None, description="The rows and columns of a headerless file of 16-bit counts."
    )
    header_bytes: NonNegativeInt = Field(
        0, description="Bytes to skip at the start of such a file."
    )
    lookup_table: Path | None = Field(
        None, description="A CSV of counts and their temperatures, or one temperature per count."
    )
    degrees_per_count: float | None = Field(
        None, gt=0, description="A linear scale, such as 0.01 for hundredths of a kelvin."
    )
    degrees_at_zero: float = Field(0, description="The temperature of count 0 on that scale.")
    unit: Unit | None = Field(
        None, description="Of the files, the table or the scale. By default, told from the values."
    )
    emissivity: float | None = Field(
        None, gt=0, le=1, description="Replaces the one stored in a FLIR JPEG."
    )
    plant_is: Literal["cooler", "warmer"] = Field(
        "cooler", description="How the plant differs from its background, for the thermal mask."
    )
    wet: float | Rectangle | None = Field(
        None, description="The wet reference for CWSI: °C, or [left, top, width, height]."
    )
    dry: float | Rectangle | None = Field(None, description="The dry reference, in the same way.")
    use_mask_file: bool = Field(True, description="Use a `_mask` image beside a file as its mask.")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.lookup_table and self.degrees_per_count:
            raise InputError("lookup_table", "degrees_per_count is given too", "Give one of them")
        if self.degrees_at_zero and not self.degrees_per_count:
            raise InputError("degrees_at_zero", "it needs degrees_per_count", "Give both")
        if (self.wet is None) != (self.dry is None):
            raise InputError("wet and dry", "CWSI needs both references", "Give both or neither")
        if isinstance(self.wet, float) and isinstance(self.dry, float) and self.wet >= self.dry:
            raise InputError("wet", "it is not cooler than dry", "Check whether they are swapped")
        return self
