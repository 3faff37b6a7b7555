"""From a table and a question to an honestly scored model."""

from phytoflow.agents.assembly import assemble
from phytoflow.agents.conclusion import conclude_study
from phytoflow.agents.study import Study
from phytoflow.agents.swarm.table_study import search_as_swarm
from phytoflow.flows.definition import recorded_flow
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import DiscoverRequest, PredictRequest
from phytoflow.tasks.evaluation.prediction_stage import PredictResult, predict_table
from phytoflow.tasks.framing.stage import frame_question
from phytoflow.tasks.reports.study_stage import DiscoverResult


def search(study: Study) -> str:
    """The loop of the Aleks paper. It returns why it ended."""
    while not (ending := study.reason_to_end()):
        proposal = study.propose()
        if proposal and proposal.stop:
            return f"The analyst stopped. {proposal.reasons}"
        attempts = study.code_and_execute(proposal) if proposal else []
        critique = study.critique(proposal, attempts[-1][1]) if proposal and attempts else None
        study.remember(proposal, attempts, critique)
    return ending


@recorded_flow("discover", DiscoverRequest, lambda asked: asked.experiment or asked.table.stem)
def discover_flow(recorder: Recorder, request: DiscoverRequest) -> DiscoverResult:
    """Find a model for a question about a table, and score it on a sealed holdout."""
    framed = frame_question(recorder, request)
    study, opening = assemble(recorder, framed, request)
    study.read_papers()
    ending = search_as_swarm(study) if request.strategy == "swarm" else search(study)
    return conclude_study(study, framed, opening, ending)


@recorded_flow("predict", PredictRequest, lambda asked: asked.model.partition("/")[0])
def predict_flow(recorder: Recorder, request: PredictRequest) -> PredictResult:
    """Predict a new table with a model that discover registered."""
    return predict_table(recorder, request)
