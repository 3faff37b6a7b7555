"""Mean Dice of the default model on each set in a folder that has images/ and masks/."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import phytoflow
from phytoflow.tasks.readiness.masks import read_mask


def dice(truth: Path, predicted: Path) -> float:
    first, second = read_mask(truth) > 0, read_mask(predicted) > 0
    total = first.sum() + second.sum()
    return float(2 * (first & second).sum() / total) if total else 1.0


def main(sets: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PHYTOFLOW_HOME"] = str(Path(scratch, "workspace"))
        for masks in sorted(sets.glob("*/masks")):
            out = Path(scratch, masks.parent.name)
            phytoflow.segment(masks.with_name("images"), out=out, quiet=True)
            scores = [dice(truth, out / truth.name) for truth in masks.glob("*.png")]
            summary = f"mean {np.mean(scores):.3f}, worst {min(scores):.3f}, n={len(scores)}"
            print(f"{masks.parent.name:36} {summary}")
        phytoflow.down()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
