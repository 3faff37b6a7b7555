import shutil

import phytoflow
from phytoflow.flows.pretraining import pretrain_flow
from phytoflow.services.prefect_server import connected
from phytoflow.store.requests import PretrainRequest
from phytoflow.store.workspace import Workspace


def test_a_trained_model_finds_plants_and_traces_back_to_its_data(
    simulated, fresh_photos, tmp_path, monkeypatch
):
    monkeypatch.setattr("phytoflow.tasks.segmentation.training.SIDE", 256)
    monkeypatch.setattr("phytoflow.tasks.segmentation.training.PHOTO_SIDES", (256,))
    shutil.copytree(simulated.images, tmp_path / "set/images")
    shutil.copytree(simulated.masks, tmp_path / "set/masks")
    request = PretrainRequest(
        out=tmp_path / "small.safetensors",
        labelled=[tmp_path / "set"],
        single_plants=[fresh_photos / "a.png"],
        blocks=2,
        steps=120,
    )
    with connected(Workspace()):
        pretrain_flow(**dict(request))

    default = phytoflow.run(fresh_photos, out=tmp_path / "out", quiet=True)
    trained = phytoflow.run(fresh_photos, out=tmp_path / "out", model=request.out, quiet=True)
    assert trained.segmented == 3
    # So little training finds a grown plant, though not yet every seedling.
    grown = default.traits.area_px.idxmax()
    assert 0.5 < trained.traits.area_px[grown] / default.traits.area_px[grown] < 2
    names = {
        origin.node.name for origin in phytoflow.lineage.upstream(trained.traits.lineage_id[0])
    }
    assert {"small", "P001_2025-03-03_top.png"} <= names
