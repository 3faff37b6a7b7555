"""From a table and a question to an honestly scored model."""

from prefect import flow

from phytoflow.agents.assembly import assemble
from phytoflow.agents.conclusion import conclude_study
from phytoflow.agents.study import Study
from phytoflow.lineage.recorder import recording
from phytoflow.store.requests import DiscoverRequest, PredictRequest
from phytoflow.store.workspace import Workspace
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


@flow(name="discover")
def discover_flow(request: DiscoverRequest) -> DiscoverResult:
    experiment = request.experiment or request.table.stem
    with recording(Workspace(), experiment, request.model_dump(mode="json")) as recorder:
        framed = frame_question(recorder, request)
        study, opening = assemble(recorder, framed, request)
        study.read_papers()
        ending = search(study)
        return conclude_study(study, framed, opening, ending)


@flow(name="predict")
def predict_flow(request: PredictRequest) -> PredictResult:
    name = request.model.partition("/")[0]
    with recording(Workspace(), name, request.model_dump(mode="json")) as recorder:
        return predict_table(recorder, request)
