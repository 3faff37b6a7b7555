"""The MLflow side of the record: a run for each flow run, with a span for each step."""

import copy
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, LiveSpan, Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.utils.time import get_current_time_millis

from phytoflow.lineage.steps import Chat, Stage
from phytoflow.store.addresses import address_of
from phytoflow.store.lineage_records import Node, StepRecord
from phytoflow.store.workspace import Workspace

KIND = {"mlflow.experimentKind": "custom_model_development"}
VIEW = "workflowType=machine_learning"
"""Without these two, an experiment that has traces opens on the UI's pages for chatbots."""
STATUSES = {"completed": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}


def _lock(workspace: Workspace) -> FileLock:
    """Processes that create the store, an experiment or a model at once would break it."""
    return FileLock(workspace.home / "mlflow" / "create.lock")


def _artifacts(workspace: Workspace) -> Path:
    return workspace.home / "mlflow" / "artifacts"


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
            location = _artifacts(workspace).as_uri()
            self._experiment_id = (
                known.experiment_id
                if known
                else client.create_experiment(experiment, location, KIND)
            )
        self.run_id: str = client.create_run(self._experiment_id, None, tags, name).info.run_id
        address = address_of(workspace, "mlflow")
        self._page = f"{address}/#/experiments/{self._experiment_id}/runs/{self.run_id}"
        self._spans: dict[str | None, LiveSpan] = {}
        self._prompts: dict[str, list[str]] = defaultdict(list)

    @property
    def url(self) -> str:
        return f"{self._page}?{VIEW}"

    def url_of(self, file: str) -> str:
        return f"{self._page}/artifacts/{file}?{VIEW}"

    @contextmanager
    def trace(self, name: str, parameters: Mapping[str, object]) -> Iterator[None]:
        # Traces go to the process-wide address, whichever client starts them.
        previous = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
        mlflow.set_tracking_uri(self._workspace.mlflow_uri)
        self._spans[None] = root = mlflow.start_span_no_context(
            name,
            inputs=parameters,
            experiment_id=self._experiment_id,
            metadata={"mlflow.sourceRun": self.run_id},
        )
        status = "ERROR"
        try:
            yield
            status = "OK"
        finally:
            root.end(status=status)
            mlflow.flush_trace_async_logging()
            mlflow.set_tracking_uri(previous)  # type: ignore[arg-type]

    def start_step(
        self, step_id: str, parent_id: str | None, stage: Stage, parameters: Mapping[str, object]
    ) -> None:
        attributes = {"phytoflow.step_id": step_id, "phytoflow.stage_version": str(stage.version)}
        self._spans[step_id] = mlflow.start_span_no_context(
            stage.name, "TASK", self._spans[parent_id], parameters, attributes
        )

    def end_step(self, step: StepRecord, chat: Chat | None) -> None:
        span = self._spans.pop(step.id)
        span.set_outputs(step.metrics)
        if chat:
            usage = {
                "input_tokens": chat.prompt_tokens,
                "output_tokens": chat.tokens - chat.prompt_tokens,
                "total_tokens": chat.tokens,
            }
            span.set_span_type("CHAT_MODEL")
            span.set_inputs({"model": chat.model, "messages": chat.messages})
            span.set_outputs(
                {"choices": [{"message": {"role": "assistant", "content": chat.reply}}]}
            )
            span.set_attribute("mlflow.chat.tokenUsage", usage)
        span.end(status="OK" if step.status == "completed" else "ERROR")

    def log_parameters(self, parameters: Mapping[str, object]) -> None:
        listed = [Param(name, str(value)) for name, value in parameters.items()]
        self._client.log_batch(self.run_id, params=listed)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = get_current_time_millis()
        self._client.log_batch(self.run_id, [Metric(*item, now, step) for item in metrics.items()])

    def log_dataset(self, node: Node, path: Path) -> None:
        """The digest is of the whole content; MLflow's own would cover only 10,000 rows."""
        dataset = Dataset(path.name, node.id[:32], "local", json.dumps({"uri": str(path)}))
        self._client.log_inputs(self.run_id, [DatasetInput(dataset)])

    def log_file(self, name: str, content: bytes) -> Path:
        self._client.log_text(self.run_id, content.decode(), name)
        return _artifacts(self._workspace) / self.run_id / "artifacts" / name

    def log_child(
        self,
        name: str,
        status: str,
        parameters: Mapping[str, object],
        metrics: Mapping[str, float],
        files: Mapping[str, bytes],
    ) -> dict[str, Path]:
        """A finished run, nested in this one. Gives where its files went."""
        child = copy.copy(self)
        tags = {"mlflow.parentRunId": self.run_id}
        child.run_id = self._client.create_run(self._experiment_id, None, tags, name).info.run_id
        child.log_parameters(parameters)
        child.log_metrics(metrics)
        paths = {file: child.log_file(file, content) for file, content in files.items()}
        child.end(status)
        return paths

    def register_model(self, model: Node, name: str, source: Path) -> str:
        """NAME/VERSION in the registry, where each model is registered only once."""
        client, query = self._client, f"name = '{name}' AND tag.sha256 = '{model.id}'"
        with _lock(self._workspace):
            if not (known := list(client.search_model_versions(query))):
                if not client.search_registered_models(filter_string=f"name = '{name}'"):
                    client.create_registered_model(name)
                tags = {"sha256": model.id, "name": model.name}
                known = [client.create_model_version(name, source.as_uri(), self.run_id, tags)]
        version = f"{name}/{known[0].version}"
        self.log_parameters({"registered_model": version})
        return version

    def register_prompt(self, name: str, template: str) -> str:
        """The same for a prompt. MLflow by itself would make a version at every call."""
        client, listed = self._client, f"phytoflow.{name}"
        with _lock(self._workspace):
            known = client.search_prompt_versions(listed) if client.get_prompt(listed) else []
            same = (each for each in known if each.template == template)
            prompt = next(same, None) or client.register_prompt(listed, template)
        return f"{listed}/{prompt.version}"

    def link_prompt(self, version: str) -> None:
        """A study that was resumed after an upgrade has used two versions of a prompt."""
        name, _, number = version.partition("/")
        if number not in self._prompts[name]:
            self._prompts[name].append(number)
            self._client.set_tag(self.run_id, f"prompt/{name}", ", ".join(self._prompts[name]))
            # The user may have deleted the version from the registry.
            with suppress(MlflowException), _lock(self._workspace):
                prompt = self._client.get_prompt_version(name, number)
                self._client.link_prompt_version_to_run(self.run_id, prompt)

    def end(self, status: str) -> None:
        self._client.set_terminated(self.run_id, STATUSES[status])
