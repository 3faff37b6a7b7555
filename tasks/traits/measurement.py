"""All that can be measured from one photo and its mask, with no metadata."""

from dataclasses import dataclass

import cv2

from phytoflow.store.arrays import Mask, Rgb
from phytoflow.store.requests import Keep
from phytoflow.tasks.segmentation.pruning import largest_cluster, largest_stack
from phytoflow.tasks.traits.colour import colour_traits
from phytoflow.tasks.traits.shape import shape_traits

MIN_SHARE_KEPT = 0.75
MIN_SHARE_IN_ONE_PIECE = 0.6


@dataclass(frozen=True)
class Measurement:
    plant: Mask
    """The part of the mask that was measured."""
    values: dict[str, float]
    """Traits, and the 0-or-1 facts that flags are made from. Empty if there is no plant."""


def choose_plant(found: Mask, keep: Keep) -> tuple[Mask, bool]:
    """What to measure, and whether it seems to be several plants when one was expected."""
    if keep == "all":
        return found, False
    pruned = largest_cluster(found)
    if keep == "largest":
        return pruned, False
    kept = cv2.countNonZero(pruned)
    # In a crowded tray, the gaps that pruning bridges chain all the plants into one cluster.
    several = (
        kept < MIN_SHARE_KEPT * cv2.countNonZero(found)
        or cv2.countNonZero(largest_stack(pruned)) < MIN_SHARE_IN_ONE_PIECE * kept
    )
    return found if several else pruned, several


def measure(rgb: Rgb, found: Mask, keep: Keep) -> Measurement:
    plant, several = choose_plant(found, keep)
    if not cv2.countNonZero(plant):
        return Measurement(plant, {})
    facts = {
        "several_plants": float(several),
        "touches_top_or_side": float(plant[0].any() or plant[:, [0, -1]].any()),
        "touches_bottom": float(plant[-1].any()),
    }
    return Measurement(plant, shape_traits(plant) | colour_traits(rgb, plant) | facts)
