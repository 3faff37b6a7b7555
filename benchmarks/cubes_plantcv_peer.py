"""PlantCV's side of cubes.py. Runs in PlantCV's own environment."""

import numpy as np
from cubes_meter import report
from plantcv import plantcv as pcv

MIN_NDVI = 0.45


def reduce(stem: str) -> tuple[int, list[float]]:
    data, white, dark = (
        pcv.readimage(f"{stem}_{part}.bil", mode="arcgis")
        for part in ("Data", "WhiteCalibration", "DarkCalibration")
    )
    cube = pcv.hyperspectral.calibrate(data, white, dark)
    mask = pcv.spectral_index.ndvi(cube).array_data > MIN_NDVI
    # analyze.spectral_reflectance also takes medians and draws a chart, which is more work.
    return int(np.count_nonzero(mask)), cube.array_data[mask].mean(axis=0).tolist()


if __name__ == "__main__":
    report(reduce)
