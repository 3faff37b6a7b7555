"""The PlantCV side of each comparison. Runs in PlantCV's own environment, and prints JSON.

shapes MASK...       area and bounding box of each mask
time WORKERS FOLDER  seconds for threshold, fill, size and colour, in a warm process pool
"""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
from plantcv import plantcv as pcv

GREEN_BELOW = 122
SMALLEST_PART = 200


def _observed() -> dict[str, object]:
    values = {name: each["value"] for name, each in pcv.outputs.observations["default_1"].items()}
    pcv.outputs.clear()
    return values


def shape(path: str) -> dict[str, object]:
    mask = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    pcv.analyze.size(cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR), mask)
    values = _observed()
    return {name: values[name] for name in ("area", "width", "height", "center_of_mass")}


def pipeline(path: Path) -> object:
    image, _, _ = pcv.readimage(str(path))
    mask = pcv.threshold.binary(pcv.rgb2gray_lab(image, "a"), GREEN_BELOW, "dark")
    mask = pcv.fill(mask, SMALLEST_PART)
    pcv.analyze.size(image, mask)
    pcv.analyze.color(image, mask)
    return _observed()["area"]


def timed(workers: int, folder: Path) -> dict[str, float]:
    paths = sorted(folder.iterdir())
    with ProcessPoolExecutor(workers, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        warming = time.perf_counter()
        list(pool.map(pipeline, paths[:workers]))
        start = time.perf_counter()
        areas = list(pool.map(pipeline, paths))
        seconds = time.perf_counter() - start
    if not all(areas):
        raise SystemExit("PlantCV found no plant in some images, so its time would flatter it")
    return {"seconds": seconds, "warm_up": start - warming}


if __name__ == "__main__":
    if sys.argv[1] == "shapes":
        print(json.dumps([shape(path) for path in sys.argv[2:]]))
    else:
        print(json.dumps(timed(int(sys.argv[2]), Path(sys.argv[3]))))
