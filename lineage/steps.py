"""A stage, and what one step of it used and made."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from phytoflow.store.hashing import key_of
from phytoflow.store.lineage_records import Node


@dataclass(frozen=True)
class Stage:
    """Raise `version` with any change that alters the results: the old ones then go stale."""

    name: str
    version: int

    def key(self, *inputs: object) -> str:
        return key_of(self.name, self.version, *inputs)


@dataclass(frozen=True)
class NodeFile:
    """A file, besides its artifact, that `verify` holds to its checksum."""

    node_id: str
    path: Path
    sha256: str


@dataclass(frozen=True)
class Chat:
    """A call to a language model, as the run's trace shows it."""

    model: str
    messages: list[dict[str, str]]
    reply: str
    prompt_tokens: int
    tokens: int


@dataclass
class Step:
    """It is committed as a whole, or not at all."""

    id: str
    inputs: dict[str, Node] = field(default_factory=dict)
    outputs: dict[str, Node] = field(default_factory=dict)
    edges: list[dict[str, Any]] = field(default_factory=list)
    files: list[NodeFile] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    chat: Chat | None = None
    writes: list[Callable[[Connection], object]] = field(default_factory=list)
    """More to write in the transaction that commits the step."""

    def made(self, node: Node, *sources: Node) -> Node:
        self.outputs[node.id] = replace(node, step_id=self.id)
        self.inputs |= {source.id: source for source in sources if source.id not in self.outputs}
        self.edges += [{"output": node.id, "input": source.id} for source in sources]
        return self.outputs[node.id]
