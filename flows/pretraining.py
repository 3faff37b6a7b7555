"""Train a general segmentation decoder. The shipped weights come from this flow."""

from prefect import flow

from phytoflow.lineage.recorder import recording
from phytoflow.store.lineage_records import Node
from phytoflow.store.requests import PretrainRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.segmentation.training_stage import pretrain_decoder


@flow(name="pretrain")
def pretrain_flow(request: PretrainRequest) -> Node:
    with recording(
        Workspace(), "segmentation-training", request.model_dump(mode="json")
    ) as recorder:
        return pretrain_decoder(recorder, request)
