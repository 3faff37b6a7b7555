"""The one recorder. It writes each step to the catalog, to MLflow and as OpenLineage events."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mlflow.entities import LiveSpan
from prefect.runtime import flow_run, task_run
from sqlalchemy import Connection

from phytoflow.lineage.code_version import code_version
from phytoflow.lineage.openlineage_events import event
from phytoflow.lineage.tracking import Tracker
from phytoflow.store import schema
from phytoflow.store.artifacts import write_atomically
from phytoflow.store.catalog import add_rows, replace_rows
from phytoflow.store.hashing import digest_of_file, key_of
from phytoflow.store.lineage_records import Node, RunRecord, StepRecord
from phytoflow.store.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    """Raise `version` with any change that alters the results: the old ones then go stale."""

    name: str
    version: int

    def key(self, *inputs: object) -> str:
        return key_of(self.name, self.version, *inputs)


@dataclass
class Step:
    """What a stage used and made. It is committed as a whole, or not at all."""

    id: str
    inputs: dict[str, Node] = field(default_factory=dict)
    outputs: dict[str, Node] = field(default_factory=dict)
    edges: list[dict[str, str]] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    writes: list[Callable[[Connection], object]] = field(default_factory=list)
    """More to write in the transaction that commits the step."""

    def made(self, node: Node, *sources: Node) -> Node:
        self.outputs[node.id] = replace(node, step_id=self.id)
        self.inputs |= {source.id: source for source in sources if source.id not in self.outputs}
        self.edges += [{"output": node.id, "input": source.id} for source in sources]
        return self.outputs[node.id]


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _status(error: BaseException | None) -> str:
    if error is None:
        return "completed"
    return "failed" if isinstance(error, Exception) else "interrupted"


class Recorder:
    def __init__(
        self, workspace: Workspace, run: RunRecord, tracker: Tracker, root: LiveSpan
    ) -> None:
        self.workspace, self.run, self.tracker, self._root = workspace, run, tracker, root
        self.metrics: dict[str, float] = {}
        """The steps' metrics, summed by name."""
        self.models: list[Node] = []

    def count(self, metrics: Mapping[str, float]) -> None:
        self.metrics |= {name: self.metrics.get(name, 0) + metrics[name] for name in metrics}

    def known(self, keys: Collection[str]) -> dict[str, Node]:
        """The results that exist already, by key. One whose artifact was lost does not."""
        nodes = [Node(**row) for row in self.workspace.catalog.rows_with(schema.nodes.c.id, keys)]
        stored = self.workspace.artifacts.path
        return {node.id: node for node in nodes if not node.sha256 or stored(node.sha256).exists()}

    def sources_of(self, node: Node) -> list[Node]:
        catalog = self.workspace.catalog
        inputs = [edge["input"] for edge in catalog.rows_with(schema.edges.c.output, [node.id])]
        return [Node(**row) for row in catalog.rows_with(schema.nodes.c.id, inputs)]

    def use_model(self, model: Node, weights: Path, registry_name: str) -> Node:
        """Keep and register the weights. Gives the node with its version in the registry."""
        artifacts = self.workspace.artifacts
        return self.register(
            model, artifacts.path(artifacts.put(weights.read_bytes())), registry_name
        )

    def register(self, model: Node, source: Path, registry_name: str) -> Node:
        version = self.tracker.register_model(model, registry_name, source)
        self.tracker.log_parameters({"model_version": version, "model_sha256": model.id})
        registered = replace(
            model, details=model.details | {"version": f"{registry_name}/{version}"}
        )
        self.models.append(registered)
        return registered

    def deliver(self, result: Node, folder: Path) -> Path:
        """Copy a stored result to the user's folder and to the MLflow run, under its name."""
        content = self.workspace.artifacts.get(str(result.sha256))
        write_atomically(folder / result.name, content)
        self.tracker.log_file(result.name, content)
        return folder / result.name

    def withdraw(self, path: Path) -> None:
        """Remove an earlier result that would pass for this run's, unless it was edited."""
        if path.is_file() and self.workspace.artifacts.path(digest_of_file(path)).exists():
            path.unlink()

    @contextmanager
    def step(self, stage: Stage, **parameters: Any) -> Iterator[Step]:
        """Record the Prefect task that this is called in."""
        step, started, started_ns = Step(str(task_run.get_id())), _now(), time.time_ns()
        identity = (step.id, stage.name)

        def commit(error: BaseException | None) -> None:
            status, seconds = _status(error), (time.time_ns() - started_ns) / 1e9
            done = Step(step.id) if error else step
            record = StepRecord(
                id=step.id,
                run_id=self.run.id,
                stage=stage.name,
                stage_version=stage.version,
                status=status,
                started=started,
                seconds=seconds,
                parameters=parameters,
                metrics=done.metrics,
            )
            inputs, outputs = done.inputs.values(), done.outputs.values()
            body = event(
                self.run,
                status,
                parameters,
                step=identity,
                inputs=inputs,
                outputs=outputs,
                error=error,
            )
            with self.workspace.catalog.transaction() as connection:
                add_rows(connection, schema.steps, [asdict(record)])
                replace_rows(connection, schema.nodes, [vars(node) for node in outputs])
                add_rows(connection, schema.nodes, [vars(node) for node in inputs])
                add_rows(connection, schema.edges, done.edges)
                for write in done.writes:
                    write(connection)
                self._emit(connection, body)
            self.count(done.metrics | {f"seconds/{stage.name}": seconds})
            self.tracker.log_step(self._root, record, started_ns)

        with self.workspace.catalog.transaction() as connection:
            self._emit(connection, event(self.run, "running", parameters, step=identity))
        with _finishing(commit):
            yield step

    def _emit(self, connection: Connection, body: dict[str, Any]) -> None:
        add_rows(connection, schema.events, [{"run_id": self.run.id, "body": body}])

    def save_run(self, error: BaseException | None = None) -> None:
        with self.workspace.catalog.transaction() as connection:
            replace_rows(connection, schema.runs, [asdict(self.run)])
            self._emit(
                connection, event(self.run, self.run.status, self.run.parameters, error=error)
            )


@contextmanager
def _finishing(finish: Callable[[BaseException | None], None]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        finish(error)
        raise
    finish(None)


@contextmanager
def recording(
    workspace: Workspace, experiment: str, parameters: Mapping[str, Any]
) -> Iterator[Recorder]:
    """Record the Prefect flow that this is called in."""
    run_id, flow, started = str(flow_run.get_id()), str(flow_run.get_flow_name()), _now()
    tags = {
        "phytoflow.run_id": run_id,
        "phytoflow.code_version": code_version(),
        "mlflow.source.name": flow,
    }
    tracker = Tracker(workspace, experiment, f"{flow}-{run_id[-8:]}", tags)
    tracker.log_parameters(parameters)
    run = RunRecord(
        id=run_id,
        flow=flow,
        experiment=experiment,
        status="running",
        started=started,
        seconds=None,
        parameters=dict(parameters),
        metrics={},
        code_version=code_version(),
        mlflow_run_id=tracker.run_id,
    )

    def finish(error: BaseException | None) -> None:
        seconds, metrics = (_now() - started).total_seconds(), dict(recorder.metrics)
        recorder.run = replace(run, status=_status(error), seconds=seconds, metrics=metrics)
        recorder.save_run(error)
        tracker.log_metrics(metrics)
        tracker.end(recorder.run.status)

    with tracker.trace(flow) as root:
        recorder = Recorder(workspace, run, tracker, root)
        recorder.save_run()
        with _finishing(finish):
            yield recorder
