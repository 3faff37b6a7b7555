"""A mask for each image, whatever its modality."""

from collections.abc import Mapping, Sequence

from phytoflow.lineage.recorder import Recorder
from phytoflow.tasks.calibration.stage import calibrate
from phytoflow.tasks.per_image import Results
from phytoflow.tasks.readiness.files import Photo, no_usable_image
from phytoflow.tasks.segmentation.stage import SEGMENTED, segment_images
from phytoflow.tasks.segmentation.weights_file import find_weights
from phytoflow.tasks.sensors.registry import PHOTOS
from phytoflow.tasks.sensors.stage import carried_masks, own_masks


def segmented(recorder: Recorder) -> int:
    return int(recorder.metrics.get(SEGMENTED, 0))


def find_masks(
    recorder: Recorder, photos: Sequence[Photo], sources: Mapping[str, Photo], model: str
) -> Results:
    """`sources` gives the one of `photos` from which an image takes its mask, if it does."""
    takers = [photo for photo in photos if photo.sha256 and photo.camera.mask_from]
    own = [photo for photo in photos if photo.sha256 and not photo.camera.mask_from]
    masks = own_masks(recorder, [photo for photo in own if photo.camera.modality not in PHOTOS])
    if shots := [photo for photo in own if photo.camera.modality in PHOTOS]:
        masks |= segment_images(recorder, shots, find_weights(model))
    masks |= calibrate(recorder, own, masks.nodes)
    given = {
        name: masks.nodes[each.name] for name, each in sources.items() if each.name in masks.nodes
    }
    masks |= carried_masks(recorder, takers, given)
    if not masks.nodes:
        raise no_usable_image(photos[0].path.parent, masks.unreadable)
    # Every run gets the same metrics, to compare by.
    done = segmented(recorder)
    recorder.metrics |= {SEGMENTED: done, "images_reused": len(masks.nodes) - done}
    return masks
