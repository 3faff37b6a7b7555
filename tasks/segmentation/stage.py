"""The model's masks, as Prefect tasks."""

from collections.abc import Sequence

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.per_image import Results, Work, compute_missing
from phytoflow.tasks.readiness.files import Photo
from phytoflow.tasks.readiness.masks import pack_mask
from phytoflow.tasks.readiness.rgb import read_rgb
from phytoflow.tasks.segmentation.segmenter import segment_photo
from phytoflow.tasks.segmentation.weights_file import REGISTRY_NAME, WeightsFile

SEGMENT = Stage("segment", 2)
SEGMENTED = "images_segmented"


def segment_images(recorder: Recorder, photos: Sequence[Photo], weights: WeightsFile) -> Results:
    model = recorder.use_model(weights.node, weights.path, REGISTRY_NAME)
    recorder.attach("input", [(model, "")])
    recorder.pin(model=model.details["version"])

    def segment(key: str, photo: Photo) -> tuple[Node, list[Node]]:
        prediction = segment_photo(weights, read_rgb(photo.path, photo.sha256))
        digest = recorder.workspace.artifacts.put(pack_mask(prediction.mask))
        details = {"confidence": prediction.confidence}
        return Node(key, "mask", photo.name, digest, details), [photo.node, model]

    work = Work(SEGMENT, "Segmenting", SEGMENTED, segment, {"model": weights.sha256})
    keys = {photo: SEGMENT.key(photo.sha256, weights.sha256) for photo in photos}
    return compute_missing(recorder, work, keys)
