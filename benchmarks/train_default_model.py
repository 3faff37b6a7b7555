"""Train weights by the shipped recipe: train_default_model.py SETS OUT.safetensors"""

import sys
from pathlib import Path

from phytoflow.api.terminal import progress_bars
from phytoflow.flows.pretraining import pretrain_flow
from phytoflow.services.prefect_server import connected
from phytoflow.store.requests import PretrainRequest
from phytoflow.store.workspace import Workspace


def main(sets: Path, out: Path) -> None:
    no_plant = sorted((sets / "danforth-no-plant/images").iterdir())
    request = PretrainRequest.of(
        out=out,
        labelled=[
            sets / "danforth-lemnatec-side-automask",
            sets / "danforth-tray-timelapse-automask",
        ],
        single_plants=sorted((sets / "danforth-arabidopsis-colourcard/images").iterdir()),
        # The beans are kept back, to test with.
        no_plant=[path for path in no_plant if not path.name.startswith("beans")],
    )
    with connected(Workspace()), progress_bars(quiet=False):
        pretrain_flow(**dict(request))
        second = request.model_copy(update={"start": str(out), "steps": 3000, "seed": 1})
        print(pretrain_flow(**dict(second)).model.sha256)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
