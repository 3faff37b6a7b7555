"""What differs between two runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from phytoflow.lineage.graph import behind_run
from phytoflow.lineage.history import nodes_of
from phytoflow.lineage.sameness import COMPUTED, difference
from phytoflow.store.errors import some
from phytoflow.store.lineage_records import Node, RunRecord
from phytoflow.store.listings import Listing
from phytoflow.store.workspace import Workspace


@dataclass(frozen=True)
class Difference:
    """A value is None in the run that lacks the thing."""

    topic: str
    name: str
    first: object
    second: object
    detail: str | None = None


@dataclass(frozen=True)
class Diff:
    first: RunRecord
    second: RunRecord
    differences: list[Difference]


def _described(workspace: Workspace, run: RunRecord) -> dict[str, Mapping[str, object]]:
    origins = behind_run(workspace.catalog, run.id)
    inputs = [each.node for each in nodes_of(workspace.catalog, run.id, "input")]
    images: dict[str, str] = {}
    for listing in (node for node in inputs if node.kind == "listing"):
        images |= Listing.model_validate_json(workspace.artifacts.get(listing.id)).images

    def versions(kind: str) -> dict[str, object]:
        nodes = [each.node for each in origins if each.node.kind == kind]
        return {
            name: some(node.details.get("version") for node in nodes if node.name == name)
            for name in {node.name for node in nodes}
        }

    return {
        "run": {"flow": run.flow, "status": run.status, "code": run.code_version},
        "parameter": {name: value for name, value in run.parameters.items() if name != "out"},
        "stage": {each.step.stage: each.step.stage_version for each in origins if each.step},
        "prompt": versions("template"),
        "model": versions("model"),
        "input": {node.name: node.sha256 for node in inputs if node.kind != "listing"},
        "image": images,
        "metric": {name: value for name, value in run.metrics.items() if "seconds" not in name},
    }


def _results(workspace: Workspace, first: RunRecord, second: RunRecord) -> Iterator[Difference]:
    def by_name(run: RunRecord) -> dict[str, Node]:
        nodes = [each.node for each in nodes_of(workspace.catalog, run.id, "result")]
        return {node.name: node for node in nodes if node.kind in COMPUTED}

    old, new, stores = by_name(first), by_name(second), (workspace.artifacts,) * 2
    for name in sorted(old | new):
        detail = difference(old[name], new[name], stores) if name in old and name in new else None
        if detail or name not in old or name not in new:
            digests = (nodes[name].sha256 if name in nodes else None for nodes in (old, new))
            yield Difference("result", name, next(digests), next(digests), detail)


def diff(workspace: Workspace, first: RunRecord, second: RunRecord) -> Diff:
    old, new = _described(workspace, first), _described(workspace, second)
    found = [
        Difference(topic, name, old[topic].get(name), new[topic].get(name))
        for topic in old
        for name in sorted({*old[topic], *new[topic]})
        if old[topic].get(name) != new[topic].get(name)
    ]
    return Diff(first, second, [*found, *_results(workspace, first, second)])
