"""Find and identify a model without loading it, which takes seconds."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from sqlalchemy import select

from phytoflow.store import schema
from phytoflow.store.errors import InputError
from phytoflow.store.hashing import digest_of_file
from phytoflow.store.lineage_records import Node
from phytoflow.store.requests import DEFAULT_MODEL
from phytoflow.store.workspace import Workspace

SHIPPED = Path(__file__).parent / "weights" / "default.safetensors"
REGISTRY_NAME = "phytoflow-segmenter"


class EncoderSpec(BaseModel, frozen=True):
    """Stored in the decoder's file, whose checksum therefore stands for the whole model."""

    encoder: str
    blocks: int
    encoder_sha256: str


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    name: str
    sha256: str
    spec: EncoderSpec

    @property
    def node(self) -> Node:
        return Node(self.sha256, "model", self.name, self.sha256, self.spec.model_dump())


def _registered(name: str) -> Node | None:
    if not re.fullmatch(r"[\w.-]+/\d+", name):
        return None
    column = schema.nodes.c
    query = select(schema.nodes).where(
        column.kind == "model", column.details["version"].as_string() == name
    )
    return next((Node(**row) for row in Workspace().catalog.rows(query)), None)


def find_weights(name: str) -> WeightsFile:
    path = SHIPPED if name == DEFAULT_MODEL else Path(name).expanduser()
    title = path.stem
    if node := _registered(name):
        artifacts = Workspace().artifacts
        artifacts.get(str(node.sha256))  # Refuses weights that were changed.
        path, title = artifacts.path(str(node.sha256)), node.name
    try:
        with safe_open(path, "numpy") as file:
            spec = EncoderSpec.model_validate_json((file.metadata() or {}).get("phytoflow", ""))
    except (OSError, SafetensorError, ValidationError) as error:
        fix = (
            f"Pass '{DEFAULT_MODEL}', a NAME/VERSION, or a .safetensors file that phytoflow trained"
        )
        raise InputError(name, "this is not a segmentation model", fix) from error
    return WeightsFile(path, title, digest_of_file(path), spec)
