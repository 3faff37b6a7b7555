"""Simulation, as a Prefect task."""

from pathlib import Path

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.artifacts import write_atomically
from phytoflow.store.errors import InputError
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.simulation.experiment import Design, Simulated, simulate

SIMULATE = Stage("simulate", 1)
MARKER = "SIMULATED.txt"


@stage_task(SIMULATE)
def simulate_experiment(recorder: Recorder, design: Design, folder: Path) -> Simulated:
    if folder.exists() and any(folder.iterdir()) and not (folder / MARKER).exists():
        raise InputError(
            folder, "simulated files could overwrite yours here", "Choose another --out"
        )
    with recorder.step(SIMULATE, design=repr(design)) as step:
        write_atomically(folder / MARKER, b"phytoflow drew these plants. None of them is real.\n")
        simulated = simulate(design, folder)
        step.metrics["images_simulated"] = len(simulated.truth)
    return simulated
