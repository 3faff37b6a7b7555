"""Show a simulated experiment's plants to every other sensor."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Mask
from phytoflow.store.requests import PROJECT
from phytoflow.tasks.readiness.masks import read_mask
from phytoflow.tasks.simulation.experiment import Simulated
from phytoflow.tasks.simulation.fluorescence import write_fluorescence
from phytoflow.tasks.simulation.hyperspectral import write_hyperspectral
from phytoflow.tasks.simulation.point_cloud import write_point_cloud
from phytoflow.tasks.simulation.roots import write_roots
from phytoflow.tasks.simulation.thermal import write_thermal

WRITERS: dict[str, Callable[[Path, Mask, float, np.random.Generator], dict[str, float]]] = {
    "fluorescence": write_fluorescence,
    "thermal": write_thermal,
    "hyperspectral_vnir": write_hyperspectral,
    "hyperspectral_swir": partial(write_hyperspectral, swir=True),
    "pointcloud": write_point_cloud,
    "root": write_roots,
}
CAMERAS = '[cameras.roots]\nfiles = "root/*"\nmodality = "root"\n'
"""Nothing in a photo's file says that it shows roots."""


def add_sensors(simulated: Simulated, seed: int = 0) -> pd.DataFrame:
    """A capture by each for every top view, with more stress the slower that the plant grows.

    The metadata becomes a row for each plant. Gives the true traits by plant, date and camera.
    """
    rng, rows = np.random.default_rng(seed), []
    for seen in simulated.truth.query("view == 'top'").to_dict("records"):
        outline = read_mask(simulated.masks / seen["image"])
        stress = float(np.clip(1 - seen["growth_factor"], 0, 1))
        for camera, write in WRITERS.items():
            (folder := simulated.images / camera).mkdir(exist_ok=True)
            truth = write(folder / f"{seen['plant_id']}_{seen['date']}", outline, stress, rng)
            rows.append(
                {"plant_id": seen["plant_id"], "date": seen["date"], "camera": camera} | truth
            )
    (simulated.images / PROJECT).write_text(CAMERAS)
    plants = simulated.truth[["plant_id", "genotype", "treatment", "replicate"]].drop_duplicates()
    plants.to_csv(simulated.metadata, index=False)
    return pd.DataFrame(rows)
