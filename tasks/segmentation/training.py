"""Train a decoder on a frozen encoder."""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from phytoflow.store.arrays import Rgb
from phytoflow.tasks.segmentation.inference import predict
from phytoflow.tasks.segmentation.network import Decoder, Encoder, as_tensor, resized, sharpen
from phytoflow.tasks.segmentation.preparation import rescaled, tone_curve
from phytoflow.tasks.segmentation.pruning import largest_cluster
from phytoflow.tasks.segmentation.samples import Labelled, draw_sample

SIDE = 448
PHOTO_SIDES = (320, 448, 448, 448, 896)
"""Photos come smaller and larger than the network's view, and the slopes must serve both."""
BATCH = 4
FRESH_PER_STEP = 2
"""Drawing and encoding a sample costs more than learning from it, so each is used twice."""
POOL = 600
LEARNING_RATE = 4e-3
SELF_LABEL_AT = 0.35


@dataclass(frozen=True)
class _Encoded:
    photo: Labelled
    small: Rgb
    features: Tensor


@torch.no_grad()
def _encoded(encoder: Encoder, sample: Labelled) -> _Encoded:
    small = rescaled(sample.rgb, SIDE, SIDE)
    curve = tone_curve(small)
    small = cv2.LUT(small, curve)
    photo = Labelled(cv2.LUT(sample.rgb, curve), sample.mask)
    return _Encoded(photo, small, encoder(as_tensor(small)).half())


def _loss(cells: Tensor, photo: Labelled) -> Tensor:
    """Cross-entropy keeps the probabilities honest; Dice makes small plants count."""
    logits = sharpen(resized(cells, photo.mask.shape), as_tensor(photo.rgb).contiguous())[0, 0]
    truth, chance = torch.from_numpy(photo.mask) / 255, logits.sigmoid()
    slack = 0.002 * truth.numel()
    dice = (2 * (chance * truth).sum() + slack) / (chance.sum() + truth.sum() + slack)
    return 3 * functional.binary_cross_entropy_with_logits(logits, truth) + 0.5 * (1 - dice)


def _batch_loss(decoder: Decoder, pool: Sequence[_Encoded], rng: Generator) -> Tensor:
    batch = [pool[index] for index in rng.integers(len(pool), size=BATCH)]
    images = torch.cat([as_tensor(sample.small) for sample in batch])
    cells = decoder(images, torch.cat([sample.features for sample in batch]).float()).contiguous()
    losses = [_loss(own, sample.photo) for own, sample in zip(cells.split(1), batch, strict=True)]
    return torch.stack(losses).mean()


def _self_labelled(encoder: Encoder, decoder: Decoder, photos: Sequence[Rgb]) -> list[Labelled]:
    """Pruning corrects the model: what it found away from the plant becomes background.

    Each photo has a plant, so one in which it found none would teach it to miss plants.
    """
    teacher = copy.deepcopy(decoder).eval()
    guesses = [
        Labelled(rgb, largest_cluster(predict(encoder, teacher, rgb).mask)) for rgb in photos
    ]
    return [guess for guess in guesses if guess.mask.any()]


def fit_decoder(
    encoder: Encoder,
    labelled_sets: Sequence[Sequence[Labelled]],
    single_plants: Sequence[Rgb],
    *,
    start: Decoder | None,
    steps: int,
    seed: int,
    on_step: Callable[[int, float], None],
) -> Decoder:
    """`single_plants` have no masks: the decoder labels them once it can, then learns from them."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    decoder = copy.deepcopy(start).train() if start else Decoder(encoder.channels)
    optimiser = torch.optim.AdamW(decoder.parameters(), weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE / (2 if start else 1),
        total_steps=steps,
        pct_start=0.05,
        final_div_factor=20,
    )
    photo_sets = list(labelled_sets)
    pool: deque[_Encoded] = deque(maxlen=POOL)
    drawing = np.random.default_rng([seed, 1])

    def fresh(sets: Sequence[Sequence[Labelled]]) -> list[_Encoded]:
        sides = drawing.choice(PHOTO_SIDES, FRESH_PER_STEP)
        return [_encoded(encoder, draw_sample(drawing, sets, int(side))) for side in sides]

    # A second core draws the next samples meanwhile.
    with ThreadPoolExecutor(1) as painter:
        coming = painter.submit(fresh, photo_sets)
        for step in range(steps):
            if single_plants and step == (0 if start else int(SELF_LABEL_AT * steps)):
                guesses = _self_labelled(encoder, decoder, single_plants)
                photo_sets = [*photo_sets, guesses] if guesses else photo_sets
            pool.extend(coming.result())
            coming = painter.submit(fresh, photo_sets)
            loss = _batch_loss(decoder, pool, rng)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(decoder.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            on_step(step, loss.item())
    return decoder.eval()
