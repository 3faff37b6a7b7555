import cv2
import numpy as np
import pytest

from phytoflow.tasks.simulation.trays import TrayDesign, simulate_tray
from phytoflow.tasks.trays.following import follow
from phytoflow.tasks.trays.splitting import split


def followed(masks):
    layout = None
    for mask in masks:
        layout = follow(mask, layout)
        yield layout, split(mask, layout)[0]


def discs(*centres):
    mask = np.zeros((200, 400), np.uint8)
    for centre in centres:
        cv2.circle(mask, centre, 10, 255, -1)
    return mask


def test_simulated_plants_are_numbered_in_reading_order_and_followed():
    photos = list(simulate_tray(TrayDesign(drift=0.25, cell_px=64)))
    rounds = followed(np.uint8(photo.labels > 0) * 255 for photo in photos)
    for photo, (layout, labels) in zip(photos, rounds, strict=True):
        assert list(layout.cells) == [str(number) for number in range(1, 13)]
        assert (labels == photo.labels)[photo.labels > 0].mean() > 0.93 and not layout.doubtful


def test_a_late_seedling_gets_a_new_id_and_a_dead_plant_keeps_its_own():
    late, dying, others = (50, 50), (150, 52), [(250, 48), (50, 150), (150, 150)]
    masks = [discs(), discs(dying, *others), discs(*others), discs(), discs(late, *others)]
    *_, (layout, labels) = rounds = list(followed(masks))
    assert [len(each.cells) for each, _ in rounds] == [0, 4, 4, 4, 5]
    assert [labels[y, x] for x, y in [late, *others]] == [5, 2, 3, 4]
    assert layout.cells["1"].centre == pytest.approx(dying, abs=2) and 1 not in labels


def test_the_fragments_of_a_thin_grass_are_one_plant():
    mask = np.zeros((200, 400), np.uint8)
    mask[20:180, 100:104] = mask[20:180, 300:304] = 255
    mask[60:64] = mask[110:115] = mask[160:163] = 0
    [(layout, labels)] = followed([mask])
    assert len(layout.cells) == 2
    assert (labels == (mask > 0) * np.repeat([1, 2], 200)).all()


def test_a_tray_that_jumps_too_far_is_doubtful():
    centres = np.array([(30, 40), (80, 40), (30, 90), (80, 90)])
    _, (layout, _) = followed(discs(*(centres + shift).tolist()) for shift in ([0, 0], [250, 0]))
    assert layout.doubtful


def test_real_grasses_keep_their_ids_as_they_grow_together(image_sets):
    paths = sorted((image_sets / "danforth-tray-timelapse-automask/masks").iterdir())
    pots = np.array([(440, 60), (285, 225), (585, 235), (440, 375), (275, 540), (565, 535)])
    for layout, labels in followed(cv2.imread(str(path), 0) for path in paths):
        assert len(layout.cells) == 6 and not layout.doubtful
        for label, (x, y) in enumerate(pots, start=1):
            assert (
                np.bincount(labels[y - 35 : y + 35, x - 35 : x + 35].ravel())[1:].argmax()
                == label - 1
            )


def test_two_that_touch_at_first_stay_in_doubt_and_a_large_one_does_not():
    mask = discs((50, 50), (68, 50), (150, 50), (250, 50), (50, 150), (150, 150))
    cv2.circle(mask, (250, 150), 20, 255, -1)
    *_, (layout, _) = followed([mask, mask])
    assert [cell.paired for cell in layout.cells.values()] == [True, *[False] * 5]


def test_cells_keep_their_plants_in_a_mirrored_camera():
    mask, mirror = discs((50, 50), (150, 50), (330, 150)), np.array([[-0.5, 0, 200], [0, 0.5, 0]])
    seen = cv2.warpAffine(mask, mirror, (200, 100), flags=cv2.INTER_NEAREST)
    labels, _ = split(seen, follow(mask, None).carried(mirror, seen.shape))
    assert [labels[25, 175], labels[25, 125], labels[75, 35]] == [1, 2, 3]
