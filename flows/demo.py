"""The whole pipeline, on a simulated experiment."""

from pathlib import Path

from prefect import flow

from phytoflow.flows.phenotyping import RunResult, phenotype
from phytoflow.lineage.recorder import recording
from phytoflow.store.requests import RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.simulation.experiment import Design
from phytoflow.tasks.simulation.stage import simulate_experiment

EXPERIMENT = "simulated-drought"
DESIGN = Design(interactions={("Alta", "drought"): 0.65, ("Media", "drought"): 1.25})
PLANTED = "Alta grows most when watered and Media under drought; Nana grows least in both."


@flow(name="demo")
def demo_flow(out: Path) -> RunResult:
    with recording(Workspace(), EXPERIMENT, {"out": str(out)}) as recorder:
        simulated = simulate_experiment(recorder, DESIGN, out / "simulated")
        request = RunRequest.of(
            images=simulated.images,
            metadata=simulated.metadata,
            experiment=EXPERIMENT,
            mm_per_px=DESIGN.mm_per_px,
            simulated=True,
            out=out,
        )
        return phenotype(recorder, request)
