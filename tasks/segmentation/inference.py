"""Segment one photo: the network sees it whole and small, and only edges are done in full."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from phytoflow.store.arrays import Mask, Rgb
from phytoflow.tasks.segmentation.edges import with_true_edges
from phytoflow.tasks.segmentation.network import STRIDE, Decoder, Encoder, as_tensor, sharpen
from phytoflow.tasks.segmentation.preparation import rescaled, tone_curve

WORKING_SIDES = (640, 768)
"""The network sees as many pixels as a square with a side in this range has."""
TILE = 128
SURE_BACKGROUND = -5.0
MERE_SPECKS = 0.25
"""Below this confidence, a mask is the peaks of the noise in an image with no plant."""


@dataclass(frozen=True)
class Prediction:
    mask: Mask
    confidence: float | None
    """The Dice score that the model expects of its own mask; None for an empty mask."""


def _working_shape(height: int, width: int) -> tuple[int, int]:
    side = math.sqrt(height * width)
    scale = float(np.clip(side, *WORKING_SIDES)) / side
    rows, columns = (max(1, round(length * scale / STRIDE)) for length in (height, width))
    return rows * STRIDE, columns * STRIDE


def _stretchers(cells: int, pixels: int) -> list[tuple[slice, slice, Tensor]]:
    """For each tile along one axis: its pixels, its cells, and the bilinear weights between."""
    weights = functional.interpolate(torch.eye(cells)[None], size=pixels, mode="linear")[0]
    tiles = []
    for start in range(0, pixels, TILE):
        span = slice(start, start + TILE)
        used = weights[:, span].any(dim=1).nonzero()
        reach = slice(int(used[0]), int(used[-1]) + 1)
        tiles.append((span, reach, weights[reach, span].contiguous()))
    return tiles


@torch.inference_mode()
def predict(encoder: Encoder, decoder: Decoder, rgb: Rgb) -> Prediction:
    height, width = rgb.shape[:2]
    small = rescaled(rgb, *_working_shape(height, width))
    curve = tone_curve(small)
    image = as_tensor(cv2.LUT(small, curve))
    cells = decoder(image, encoder(image)).contiguous()
    doubtful = (cells[0, 0] > SURE_BACKGROUND).numpy()

    mask = np.zeros((height, width), np.uint8)
    expected_plant = expected_overlap = 0.0
    tiles = product(_stretchers(cells.shape[2], height), _stretchers(cells.shape[3], width))
    for (rows, cell_rows, down), (columns, cell_columns, across) in tiles:
        if not doubtful[cell_rows, cell_columns].any():
            continue
        stretched = down.T @ cells[:, :, cell_rows, cell_columns] @ across
        pixels = as_tensor(cv2.LUT(rgb[rows, columns], curve)).contiguous()
        chance = sharpen(stretched, pixels)[0, 0].sigmoid().numpy()
        found = chance > 0.5
        mask[rows, columns][found] = 255
        expected_plant += float(chance.sum())
        expected_overlap += float(chance[found].sum())
    confidence = 2 * expected_overlap / max(expected_plant + cv2.countNonZero(mask), 1)
    if confidence < MERE_SPECKS:
        return Prediction(np.zeros_like(mask), None)
    return Prediction(with_true_edges(rgb, mask), confidence)
