"""Find and identify a model without loading it, which takes seconds."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from phytoflow.store.errors import InputError
from phytoflow.store.hashing import digest_of_file
from phytoflow.store.lineage_records import Node
from phytoflow.store.requests import DEFAULT_MODEL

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
    sha256: str
    spec: EncoderSpec

    @property
    def node(self) -> Node:
        return Node(self.sha256, "model", self.path.stem, self.sha256, self.spec.model_dump())


def find_weights(name: str) -> WeightsFile:
    path = SHIPPED if name == DEFAULT_MODEL else Path(name).expanduser()
    try:
        with safe_open(path, "numpy") as file:
            spec = EncoderSpec.model_validate_json((file.metadata() or {}).get("phytoflow", ""))
    except (OSError, SafetensorError, ValidationError) as error:
        fix = f"Pass '{DEFAULT_MODEL}', or a .safetensors decoder that phytoflow trained"
        raise InputError(name, "this is not a segmentation model", fix) from error
    return WeightsFile(path, digest_of_file(path), spec)
