"""Leaf temperature, and how far transpiration keeps it below the background."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from phytoflow.store.arrays import Flags, Floats, Mask, Rgb
from phytoflow.store.errors import UnreadableImageError
from phytoflow.tasks.sensors.contract import Capture, Sensor
from phytoflow.tasks.sensors.planes import read_given_mask
from phytoflow.tasks.sensors.signal_maps import grey_picture, measured
from phytoflow.tasks.sensors.temperatures import read_celsius
from phytoflow.tasks.sensors.thermal_files import find_thermal
from phytoflow.tasks.sensors.thermal_mask import cool_objects
from phytoflow.tasks.sensors.thermal_options import Rectangle, ThermalOptions
from phytoflow.tasks.traits.definitions import Trait

TRAITS = (
    Trait("leaf_temperature_c", "°C", "The median over the plant, less its outermost pixels."),
    Trait("leaf_temperature_sd_c", "°C", "The standard deviation of the same pixels."),
    Trait(
        "background_temperature_c",
        "°C",
        "The median of what is over 3 pixels from any plant or reference. It is not the air's.",
    ),
    Trait("temperature_difference_c", "°C", "leaf_temperature_c − background_temperature_c."),
    Trait(
        "cwsi_ratio",
        "ratio",
        "The crop water stress index, (leaf − wet) / (dry − wet). It is not clipped to 0–1.",
    ),
)
MARGIN_PX = 3
MIN_BACKGROUND_SHARE = 0.01
MIN_REFERENCE_GAP_C = 0.5


@dataclass(frozen=True)
class ThermalSignal:
    celsius: Floats
    references: Flags
    """Where the wet and the dry surface lie: neither plant nor background."""
    wet_and_dry: tuple[float, float] | None
    given_mask: Mask | None
    sign: int
    """1 if plants are cooler than the background, and −1 if they are warmer."""

    def picture(self) -> Rgb:
        return grey_picture(self.celsius)

    def mask(self) -> Mask:
        if self.given_mask is not None:
            return self.given_mask
        return cool_objects(self.sign * self.celsius, self.references)

    def _background(self, all_plants: Mask) -> float | None:
        taken = ((all_plants > 0) | self.references).astype(np.uint8)
        near = cv2.dilate(taken, np.ones((2 * MARGIN_PX + 1,) * 2, np.uint8))
        values = measured(self.celsius[near == 0])
        if values is None or values.size < MIN_BACKGROUND_SHARE * near.size:
            return None
        return float(np.median(values))

    def traits(self, plant: Mask, all_plants: Mask) -> dict[str, float]:
        # A pixel on the outline sees some background too. Thin leaves have no others.
        inner = cv2.erode(plant, np.ones((3, 3), np.uint8))
        inside = inner if cv2.countNonZero(inner) >= cv2.countNonZero(plant) / 4 else plant
        if (values := measured(self.celsius[(inside > 0) & ~self.references])) is None:
            return {}
        leaf = float(np.median(values))
        traits = {"leaf_temperature_c": leaf, "leaf_temperature_sd_c": float(values.std())}
        if (background := self._background(all_plants | plant)) is not None:
            traits["background_temperature_c"] = background
            traits["temperature_difference_c"] = leaf - background
        if self.wet_and_dry:
            wet, dry = self.wet_and_dry
            # With references this close, the index would be mostly noise.
            if dry - wet >= MIN_REFERENCE_GAP_C:
                traits["cwsi_ratio"] = (leaf - wet) / (dry - wet)
        return traits

    def array(self) -> Floats:
        return self.celsius


def _covered(path: Path, reference: float | Rectangle | None, shape: tuple[int, ...]) -> Flags:
    covered = np.zeros(shape, bool)
    if isinstance(reference, tuple):
        left, top, width, height = reference
        if top + height > shape[0] or left + width > shape[1]:
            cause = f"the reference {list(reference)} leaves its {shape[1]} × {shape[0]} pixels"
            raise UnreadableImageError(path, cause, "Give it as [left, top, width, height]")
        covered[top : top + height, left : left + width] = True
    return covered


def _reference_c(reference: float | Rectangle, pixels: Floats) -> float:
    if not isinstance(reference, tuple):
        return reference
    values = measured(pixels)
    return np.nan if values is None else float(np.median(values))


def read(capture: Capture, options: ThermalOptions) -> ThermalSignal:
    celsius = read_celsius(capture, options).astype(np.float32)
    wet, dry = (_covered(capture.path, each, celsius.shape) for each in (options.wet, options.dry))
    wet_and_dry = None
    if options.wet is not None and options.dry is not None:
        wet_and_dry = (
            _reference_c(options.wet, celsius[wet]),
            _reference_c(options.dry, celsius[dry]),
        )
    mask = capture.companions.get("mask") if options.use_mask_file else None
    sign = 1 if options.plant_is == "cooler" else -1
    return ThermalSignal(celsius, wet | dry, wet_and_dry, read_given_mask(mask, wet.shape), sign)


THERMAL = Sensor(
    "thermal", TRAITS, ThermalOptions, find_thermal, read, "leaf_temperature_c", grows=False
)
