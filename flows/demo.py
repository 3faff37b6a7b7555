"""The whole pipeline, on a simulated experiment."""

from phytoflow.flows.definition import recorded_flow
from phytoflow.flows.phenotyping import phenotype
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import DemoRequest, RunRequest
from phytoflow.tasks.reports.outcomes import RunResult
from phytoflow.tasks.simulation.experiment import Design
from phytoflow.tasks.simulation.stage import simulate_experiment

EXPERIMENT = "simulated-drought"
DESIGN = Design(interactions={("Alta", "drought"): 0.65, ("Media", "drought"): 1.25})
PLANTED = "Alta grows most when watered and Media under drought; Nana grows least in both."


@recorded_flow("demo", DemoRequest, lambda _: EXPERIMENT)
def demo_flow(recorder: Recorder, request: DemoRequest) -> RunResult:
    """Simulate a drought experiment, and run everything on it."""
    simulated = simulate_experiment(recorder, DESIGN, request.out / "simulated")
    run = RunRequest.of(
        images=simulated.images,
        metadata=simulated.metadata,
        experiment=EXPERIMENT,
        mm_per_px=DESIGN.mm_per_px,
        simulated=True,
        out=request.out,
    )
    return phenotype(recorder, run)
