import numpy as np
import pytest
from PIL import Image

import phytoflow
from phytoflow.store.errors import InputError


def test_masks_mirror_the_folders_and_show_every_plant(fresh_photos):
    (fresh_photos / "tray").mkdir()
    pair = np.hstack([np.asarray(Image.open(fresh_photos / "b.png"))] * 2)
    Image.fromarray(pair).save(fresh_photos / "tray/two.v1.tif")
    out = fresh_photos / "masks"
    phytoflow.segment(fresh_photos, out=out, quiet=True)
    mask = np.asarray(Image.open(out / "tray/two.v1.png"))
    assert mask.shape == pair.shape[:2] and set(np.unique(mask)) == {0, 255}
    assert all(half.any() for half in np.hsplit(mask, 2))
    assert phytoflow.lineage.upstream(out / "a.png")[-1].node.kind in ("image", "model")

    again = phytoflow.segment(fresh_photos, out=out, quiet=True)
    assert (len(again.masks), again.segmented) == (4, 0)


def test_a_mask_never_overwrites_a_photo_or_another_mask(fresh_photos, tmp_path):
    with pytest.raises(InputError, match="would overwrite"):
        phytoflow.segment(fresh_photos, out=fresh_photos)
    Image.open(fresh_photos / "a.png").save(fresh_photos / "a.jpg")
    with pytest.raises(InputError, match="would both have this mask"):
        phytoflow.segment(fresh_photos, out=tmp_path / "out")
