"""Time and memory to reduce a simulated cube to a plant's mean spectrum, beside PlantCV.

Each reduction has a new process and one thread. The cube is in the page cache for both.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from cubes_meter import report

from phytoflow.store.arrays import Mask
from phytoflow.tasks.sensors.hyperspectral import HYPERSPECTRAL
from phytoflow.tasks.simulation.hyperspectral import write_hyperspectral

HERE = Path(__file__).parent
COMMANDS = {
    "PlantCV": [HERE.parent / ".tools/plantcv/bin/python", HERE / "cubes_plantcv_peer.py"],
    "phytoflow": [sys.executable, __file__, "--reduce"],
}
BANDS, SAMPLES = 480, 640


def reduce(stem: str) -> tuple[int, list[float]]:
    options = HYPERSPECTRAL.options()
    (capture,) = HYPERSPECTRAL.find([Path(f"{stem}_Data.bil")], options, False)
    signal = HYPERSPECTRAL.read(capture, options)
    mask = signal.mask()
    traits = signal.traits(mask, mask)
    spectrum = [value for name, value in traits.items() if name.startswith("reflectance_")]
    return cv2.countNonZero(mask), spectrum


def rosette(lines: int) -> Mask:
    """It reaches every edge, so that no line can be skipped."""
    y, x = np.ogrid[-1 : 1 : lines * 1j, -1 : 1 : SAMPLES * 1j]
    return 255 * (np.hypot(x, y) <= np.abs(np.cos(4 * np.arctan2(y, x)))).astype(np.uint8)


def compare(gigabytes: float, repeats: int, stem: Path) -> None:
    plant = rosette(round(gigabytes * 1e9 / (2 * BANDS * SAMPLES)))
    write_hyperspectral(stem, plant, 0.3, np.random.default_rng(0), bands=BANDS)
    runs = {name: [] for name in COMMANDS}
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    for _ in range(repeats):
        for name, command in COMMANDS.items():
            runs[name].append(json.loads(subprocess.check_output([*command, stem], env=one_thread)))

    print(f"{len(plant)} lines × {SAMPLES} samples × {BANDS} bands; median (range) of {repeats}")
    seconds = {name: [run["seconds"] for run in runs[name]] for name in runs}
    for name, times in seconds.items():
        print(
            f"{name:10} {median(times):.2f} s ({min(times):.2f} to {max(times):.2f}), "
            f"{max(run['MB'] for run in runs[name]):,.0f} MB beyond its start, "
            f"{runs[name][0]['area']:,} plant pixels of {cv2.countNonZero(plant):,}"
        )
    ratio = median(seconds["PlantCV"]) / median(seconds["phytoflow"])
    gap = np.abs(np.subtract(*(runs[name][0]["spectrum"] for name in runs))).max()
    print(f"phytoflow is {ratio:.1f} times as fast; the spectra differ by at most {gap:.1g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=0.5)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--reduce", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.reduce:
        report(reduce)
        return
    with tempfile.TemporaryDirectory() as scratch:
        compare(options.gigabytes, options.repeats, Path(scratch, "plant"))


if __name__ == "__main__":
    main()
