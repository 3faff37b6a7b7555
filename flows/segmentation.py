"""From a folder of photos to a folder of masks."""

from dataclasses import dataclass
from pathlib import Path

from prefect import flow

from phytoflow.lineage.recorder import recording
from phytoflow.store.requests import SegmentRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.readiness.index import default_experiment
from phytoflow.tasks.readiness.masks import mask_paths
from phytoflow.tasks.readiness.stage import checksum_images
from phytoflow.tasks.segmentation.export import export_masks
from phytoflow.tasks.segmentation.stage import segment_images
from phytoflow.tasks.segmentation.weights_file import find_weights


@dataclass(frozen=True)
class SegmentResult:
    run_id: str
    masks: dict[str, Path]
    """By the image's name."""
    unreadable: dict[str, str]
    unsupported: list[str]
    """Images in other formats."""
    segmented: int


@flow(name="segment")
def segment_flow(request: SegmentRequest) -> SegmentResult:
    workspace = Workspace()
    experiment = default_experiment(workspace.catalog, request.images)
    with recording(workspace, experiment, request.model_dump(mode="json")) as recorder:
        folder = checksum_images(recorder, request.images)
        paths = mask_paths([photo.name for photo in folder.photos], request.out)
        masks = segment_images(recorder, folder.photos, find_weights(request.model))
        export_masks(recorder, masks.nodes, paths)
    written = {name: paths[name] for name in masks.nodes}
    return SegmentResult(
        recorder.run.id,
        written,
        folder.unreadable | masks.unreadable,
        folder.unsupported,
        masks.computed,
    )
