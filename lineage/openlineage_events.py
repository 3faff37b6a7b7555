"""Runs and steps as OpenLineage events."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from openlineage.client import event_v2 as spec
from openlineage.client import facet_v2 as facets
from openlineage.client.serde import Serde

from phytoflow.lineage.code_version import code_version
from phytoflow.store.lineage_records import Node, RunRecord

NAMESPACE = "phytoflow"
EVENT_TYPES = {
    "running": spec.RunState.START,
    "completed": spec.RunState.COMPLETE,
    "failed": spec.RunState.FAIL,
    "interrupted": spec.RunState.ABORT,
}


def _producer() -> str:
    return f"urn:phytoflow:{code_version()}"


def _dataset(node: Node) -> dict[str, Any]:
    producer = _producer()
    described = {
        "version": facets.dataset_version_dataset.DatasetVersionDatasetFacet(
            node.sha256 or node.id, producer=producer
        ),
        "documentation": facets.documentation_dataset.DocumentationDatasetFacet(
            node.name, producer=producer
        ),
    }
    return {"namespace": NAMESPACE, "name": f"{node.kind}/{node.id}", "facets": described}


def event(
    run: RunRecord,
    status: str,
    parameters: Mapping[str, object],
    *,
    step: tuple[str, str] | None = None,
    inputs: Iterable[Node] = (),
    outputs: Iterable[Node] = (),
    error: BaseException | None = None,
) -> dict[str, Any]:
    """An event of the run itself or, given the `step`'s id and stage, of that step."""
    producer, execution, parent = _producer(), facets.execution_parameters_run, facets.parent_run
    listed = [execution.ExecutionParameter(key, value=str(parameters[key])) for key in parameters]
    described: dict[str, facets.RunFacet] = {
        "executionParameters": execution.ExecutionParametersRunFacet(listed, producer=producer),
        "processing_engine": facets.processing_engine_run.ProcessingEngineRunFacet(
            run.code_version, name=NAMESPACE, producer=producer
        ),
    }
    if step:
        described["parent"] = parent.ParentRunFacet(
            parent.Run(run.id), parent.Job(NAMESPACE, run.flow), producer=producer
        )
    if error:
        described["errorMessage"] = facets.error_message_run.ErrorMessageRunFacet(
            str(error) or type(error).__name__, "python", producer=producer
        )
    run_id, job = (step[0], f"{run.flow}.{step[1]}") if step else (run.id, run.flow)
    return Serde.to_dict(
        spec.RunEvent(
            eventType=EVENT_TYPES[status],
            eventTime=datetime.now(UTC).isoformat(),
            producer=producer,
            run=spec.Run(run_id, described),
            job=spec.Job(NAMESPACE, job),
            inputs=[spec.InputDataset(**_dataset(node)) for node in inputs],
            outputs=[spec.OutputDataset(**_dataset(node)) for node in outputs],
        )
    )
