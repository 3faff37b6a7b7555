"""Segmentation, as Prefect tasks."""

from collections.abc import Sequence

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.tasks.parallel import each_image
from phytoflow.tasks.per_image import Job, Outcome, Results, compute_missing
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.files import Photo, no_usable_image
from phytoflow.tasks.readiness.masks import pack_mask
from phytoflow.tasks.readiness.rgb import read_rgb
from phytoflow.tasks.segmentation.segmenter import segment_photo
from phytoflow.tasks.segmentation.weights_file import REGISTRY_NAME, WeightsFile

SEGMENT = Stage("segment", 1)


@stage_task(SEGMENT)
def segment_batch(
    recorder: Recorder, weights: WeightsFile, model: Node, jobs: Sequence[Job], progress: Progress
) -> list[Outcome]:
    workspace = recorder.workspace

    def segment(job: Job) -> Node:
        key, photo = job
        prediction = segment_photo(weights, read_rgb(photo.path, photo.sha256))
        digest = workspace.artifacts.put(pack_mask(prediction.mask))
        return Node(key, "mask", photo.name, digest, {"confidence": prediction.confidence})

    with recorder.step(SEGMENT, model=weights.sha256) as step:
        outcomes = each_image(segment, jobs, workspace.settings.workers, progress)
        for (_, photo), outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, Node):
                step.made(outcome, photo.node, model)
        step.metrics["images_segmented"] = len(step.outputs)
        step.metrics["images_unreadable"] = len(jobs) - len(step.outputs)
    return outcomes


def segment_images(recorder: Recorder, photos: Sequence[Photo], weights: WeightsFile) -> Results:
    model = recorder.use_model(weights.node, weights.path, REGISTRY_NAME)
    recorder.attach("input", [(model, "")])
    recorder.pin(model=model.details["version"])
    keys = {photo: SEGMENT.key(photo.sha256, weights.sha256) for photo in photos if photo.sha256}
    masks = compute_missing(
        recorder, "Segmenting", keys, lambda *work: segment_batch(recorder, weights, model, *work)
    )
    if not masks.nodes:
        raise no_usable_image(photos[0].path.parent, masks.unreadable)
    # The zero gives every run the same metrics, to compare by.
    recorder.count({"images_segmented": 0, "images_reused": len(masks.nodes) - masks.computed})
    return masks
