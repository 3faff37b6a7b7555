import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from made_up import few_sites, saved
from scripted_llm import HONEST, ScriptedLlm

import phytoflow


@pytest.fixture(scope="session")
def record(tmp_path_factory, simulated, bubblewrap):
    """Two runs on photos and a study by a language model, whose server has since gone."""
    folder = tmp_path_factory.mktemp("record")
    photos, plants = folder / "pots", folder / "plants.csv"
    photos.mkdir()
    sources = sorted(simulated.images.glob("*side*"))

    def add(name):
        (photos / f"{name}.png").write_bytes(sources.pop().read_bytes() + bytes(folder))

    for name in ("pot-a", "pot-b"):
        add(name)
    shutil.copy(photos / "pot-a.png", photos / "pot-twin.png")
    (photos / "pot-broken.png").write_text("no image")
    plants.write_text("image,genotype\npot-a,A\npot-b,B\npot-c,<C>\n")
    first = phytoflow.run(photos, metadata=plants, out=folder / "first", quiet=True)
    add("pot-c")
    plants.write_text(plants.read_text().replace("B", "Bee"))
    second = phytoflow.run(photos, metadata=plants, out=folder / "second", mm_per_px=2, quiet=True)
    with pytest.MonkeyPatch.context() as patch, ScriptedLlm() as llm:
        patch.setenv("PHYTOFLOW_LLM_API_BASE", llm.url)
        llm.next["Proposal"] = ["no JSON here"]
        llm.next["Code"] = [{"script": "import nowhere"}, {"script": HONEST}]
        table = saved(few_sites().iloc[:-1], folder)
        options = {"llm": "openai/gpt-4o", "iterations": 1, "time": 3000, "experiment": "recorded"}
        study = phytoflow.discover(
            table, "Predict mass.", out=folder / "study", quiet=True, **options
        )
        llm.shutdown()
    return SimpleNamespace(
        folder=folder, photos=photos, first=first, second=second, study=study, table=table
    )


@pytest.fixture
def one_byte_changed():
    @contextmanager
    def change(path):
        content = path.read_bytes()
        middle = len(content) // 2
        path.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
        try:
            yield
        finally:
            path.write_bytes(content)

    return change
