"""The settings of a hyperspectral or multispectral camera."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from phytoflow.store.errors import InputError
from phytoflow.store.requests import Request


class CubeOptions(Request):
    white: Path | None = Field(
        default=None, description="The white reference. By default it is found by its name."
    )
    dark: Path | None = Field(
        default=None, description="The dark reference. By default it is found by its name."
    )
    dark_count: float | None = Field(
        default=None,
        ge=0,
        description="The count in darkness, if there is no dark reference; 0 if it is subtracted.",
    )
    white_reflectance: float = Field(
        default=1, gt=0, le=1, description="The reflectance of the white reference's panel."
    )
    reflectance_scale: float | None = Field(
        default=None,
        gt=0,
        description="The stored value that is reflectance 1. No references are then used.",
    )
    wavelengths: tuple[float, ...] = Field(
        default=(), description="Of each band in turn, in nm or µm, for files that do not say."
    )
    min_ndvi: float = Field(
        default=0.3, gt=0, lt=1, description="The least (R750 − R670) / (R750 + R670) of a plant."
    )
    min_water_depth: float = Field(
        default=0.25,
        gt=0,
        lt=1,
        description="In SWIR, the least (R1080 − R1450) / (R1080 + R1450) of a plant.",
    )

    @model_validator(mode="after")
    def _one_calibration(self) -> Self:
        if self.reflectance_scale and (self.white or self.dark):
            cause = "it is given together with a reference"
            raise InputError("reflectance_scale", cause, "Give one or the other")
        return self
