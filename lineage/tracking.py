"""The MLflow side of the record: a run for each flow run, with a span for each step."""

import copy
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, LiveSpan, Metric, Param
from mlflow.utils.time import get_current_time_millis

from phytoflow.store.lineage_records import Node, StepRecord
from phytoflow.store.workspace import Workspace

KIND = {"mlflow.experimentKind": "custom_model_development"}
"""Without this, an experiment that has traces opens on the UI's pages for chatbots."""
STATUSES = {"completed": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}


def _lock(workspace: Workspace) -> FileLock:
    """Processes that create the store, an experiment or a model at once would break it."""
    return FileLock(workspace.home / "mlflow" / "create.lock")


def open_client(workspace: Workspace) -> MlflowClient:
    # MLflow announces each table that it creates.
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    with _lock(workspace):
        return MlflowClient(workspace.mlflow_uri, workspace.mlflow_uri)


class Tracker:
    def __init__(
        self, workspace: Workspace, experiment: str, name: str, tags: dict[str, str]
    ) -> None:
        self._workspace = workspace
        self._client = client = open_client(workspace)
        with _lock(workspace):
            known = client.get_experiment_by_name(experiment)
            if known and known.lifecycle_stage == "deleted":
                client.restore_experiment(known.experiment_id)
            location = (workspace.home / "mlflow" / "artifacts").as_uri()
            self._experiment_id = (
                known.experiment_id
                if known
                else client.create_experiment(experiment, location, KIND)
            )
        self.run_id: str = client.create_run(self._experiment_id, None, tags, name).info.run_id

    @contextmanager
    def trace(self, name: str) -> Iterator[LiveSpan]:
        # Traces go to the process-wide address, whichever client starts them.
        previous = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        mlflow.set_tracking_uri(self._workspace.mlflow_uri)
        root = mlflow.start_span_no_context(
            name, experiment_id=self._experiment_id, metadata={"mlflow.sourceRun": self.run_id}
        )
        status = "ERROR"
        try:
            yield root
            status = "OK"
        finally:
            root.end(status=status)
            mlflow.flush_trace_async_logging()
            mlflow.set_tracking_uri(previous)  # type: ignore[arg-type]

    def log_step(self, root: LiveSpan, step: StepRecord, started_ns: int) -> None:
        attributes = {
            "phytoflow.step_id": step.id,
            "phytoflow.stage_version": str(step.stage_version),
        }
        span = mlflow.start_span_no_context(
            step.stage,
            parent_span=root,
            inputs=step.parameters,
            attributes=attributes,
            start_time_ns=started_ns,
        )
        span.end(outputs=step.metrics, status="OK" if step.status == "completed" else "ERROR")

    def log_parameters(self, parameters: Mapping[str, object]) -> None:
        listed = [Param(name, str(value)) for name, value in parameters.items()]
        self._client.log_batch(self.run_id, params=listed)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = get_current_time_millis()
        self._client.log_batch(self.run_id, [Metric(*item, now, step) for item in metrics.items()])

    def log_dataset(self, node: Node) -> None:
        dataset = Dataset(node.name, node.id[:32], "local", "{}")
        self._client.log_inputs(self.run_id, [DatasetInput(dataset)])

    def log_file(self, name: str, content: bytes) -> None:
        self._client.log_text(self.run_id, content.decode(), name)

    def log_child(
        self,
        name: str,
        status: str,
        parameters: Mapping[str, object],
        metrics: Mapping[str, float],
        files: Mapping[str, bytes],
    ) -> None:
        """A finished run, nested in this one."""
        child = copy.copy(self)
        tags = {"mlflow.parentRunId": self.run_id}
        child.run_id = self._client.create_run(self._experiment_id, None, tags, name).info.run_id
        child.log_parameters(parameters)
        child.log_metrics(metrics)
        for file, content in files.items():
            child.log_file(file, content)
        child.end(status)

    def register_model(self, model: Node, name: str, source: Path) -> str:
        """The registry's version number for this model, which is registered only once."""
        client, query = self._client, f"name = '{name}' AND tag.sha256 = '{model.id}'"
        with _lock(self._workspace):
            if known := client.search_model_versions(query):
                return str(known[0].version)
            if not client.search_registered_models(filter_string=f"name = '{name}'"):
                client.create_registered_model(name)
            tags = {"sha256": model.id, "name": model.name}
            return str(
                client.create_model_version(name, source.as_uri(), self.run_id, tags).version
            )

    def end(self, status: str) -> None:
        self._client.set_terminated(self.run_id, STATUSES[status])
