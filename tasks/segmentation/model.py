"""Load and save segmentation models."""

from functools import lru_cache
from pathlib import Path

import safetensors.torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from phytoflow.store.errors import InputError
from phytoflow.store.hashing import digest_of_file
from phytoflow.tasks.segmentation.network import Decoder, Encoder
from phytoflow.tasks.segmentation.weights_file import EncoderSpec, WeightsFile

HUB_FILE = "model.safetensors"


def _encoder_file(name: str) -> Path:
    """The hub is asked only once, so that later runs work offline and send nothing."""
    repository = f"timm/{name}"
    if isinstance(cached := try_to_load_from_cache(repository, HUB_FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, HUB_FILE))
    except OSError as error:
        fix = "Run once with access to huggingface.co, or copy ~/.cache/huggingface to this machine"
        raise InputError(repository, "the encoder could not be downloaded", fix) from error


def load_encoder(name: str, blocks: int) -> tuple[Encoder, EncoderSpec]:
    file = _encoder_file(name)
    spec = EncoderSpec(encoder=name, blocks=blocks, encoder_sha256=digest_of_file(file))
    return Encoder(name, blocks, file), spec


@lru_cache(maxsize=1)
def load_model(weights: WeightsFile) -> tuple[Encoder, Decoder]:
    encoder, spec = load_encoder(weights.spec.encoder, weights.spec.blocks)
    if spec != weights.spec:
        cause = f"this is not the encoder that {weights.path.name} was trained on"
        raise InputError(_encoder_file(spec.encoder), cause, "Delete it, to download it again")
    decoder = Decoder(encoder.channels)
    decoder.load_state_dict(safetensors.torch.load_file(weights.path))
    return encoder, decoder.eval()


def serialise(decoder: Decoder, spec: EncoderSpec) -> bytes:
    return safetensors.torch.save(decoder.state_dict(), {"phytoflow": spec.model_dump_json()})
