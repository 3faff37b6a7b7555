import shutil

import pandas as pd
import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

import phytoflow
from phytoflow import lineage
from phytoflow.cli import app
from phytoflow.store import schema
from phytoflow.store.errors import InputError
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.evaluation.referee import Referee


def stored(result, kind):
    node = next(each.node for each in lineage.upstream(result) if each.node.kind == kind)
    return Workspace().artifacts.path(node.sha256)


def in_mlflow(record, pattern):
    iteration = next(
        e.node for e in lineage.upstream(record.study.report) if e.node.kind == "iteration"
    )
    model = lineage.upstream(record.study.findings.model)[0].node
    rows = Workspace().catalog.rows_with(schema.node_files.c.node_id, [iteration.id, model.id])
    return Workspace().home / next(row["path"] for row in rows if row["path"].endswith(pattern))


FILES = {
    "raw image": lambda record: record.photos / "pot-b.png",
    "copy of a raw image": lambda record: record.photos / "pot-twin.png",
    "mask": lambda record: stored(record.second.report, "mask"),
    "weights": lambda record: stored(record.second.report, "model"),
    "metadata": lambda record: record.folder / "plants.csv",
    "delivered table": lambda record: record.folder / "second/traits.csv",
    "prompt": lambda record: stored(record.study.report, "prompt"),
    "reply": lambda record: stored(record.study.report, "reply"),
    "prompt in MLflow": lambda record: in_mlflow(record, "analyst-prompt.txt"),
    "registered model": lambda record: in_mlflow(record, "table.parquet"),
}


@pytest.mark.parametrize("which", FILES)
def test_one_changed_byte_is_found_behind_its_result_and_no_other(record, one_byte_changed, which):
    path, results = FILES[which](record), [record.second.report, record.study.report]
    with one_byte_changed(path):
        faults = [[(each.problem, each.path) for each in lineage.verify(r).faults] for r in results]
        assert sorted(faults) == [[], [("changed", path)]]
    assert all(lineage.verify(result).ok for result in results)


def test_the_command_names_the_fault_and_fails(record, one_byte_changed):
    photo = record.photos / "pot-b.png"
    assert CliRunner().invoke(app, ["lineage", "verify", record.first.run_id]).exit_code == 0
    with one_byte_changed(photo):
        for words in ([], [str(photo)]):
            done = CliRunner().invoke(app, ["lineage", "verify", *words])
            assert done.exit_code == 1 and f"image pot-b.png: {photo}" in done.stdout
        with pytest.raises(InputError, match=r"changed or lost after the run \(pot-b.png"):
            lineage.replay(record.first.run_id, quiet=True)


def test_what_was_lost_or_damaged_is_named_and_made_again(fresh_photos, tmp_path, one_byte_changed):
    def run():
        return phytoflow.run(fresh_photos, out=tmp_path / "out", quiet=True)

    parts = set((Workspace().home / "traits").glob("*/*"))
    first = run()
    [part] = set((Workspace().home / "traits").glob("*/*")) - parts
    with one_byte_changed(part):
        faults = lineage.verify(first.run_id).faults
        assert [(each.problem, each.path) for each in faults] == [("changed", part)]
        assert run().traits.equals(first.traits) and lineage.verify(first.run_id).ok
    shutil.rmtree(tmp_path / "out")
    (fresh_photos / "a.png").unlink()
    assert [(each.problem, each.name) for each in lineage.verify(first.run_id).faults] == [
        ("lost", "a.png")
    ]


def test_a_run_replays_from_its_inputs_as_they_were(record):
    def nodes():
        return Workspace().catalog.rows(select(func.count()).select_from(schema.nodes))

    before = nodes()
    replay = lineage.replay(record.first.report, quiet=True)
    assert replay.same and replay.original.id == record.first.run_id
    assert sorted(node.kind for node in replay.recomputed) == ["mask", "mask", "table", "table"]
    assert lineage.show(replay.run_id).run.metrics["images_segmented"] == 2 and nodes() == before


def test_a_replay_notices_that_the_code_now_measures_otherwise(record, monkeypatch):
    monkeypatch.setattr("phytoflow.tasks.traits.shape.perimeter", lambda mask: 1.0)
    done = CliRunner().invoke(app, ["lineage", "replay", record.second.run_id])
    assert done.exit_code == 1 and "traits.csv: perimeter_px in 4 rows" in done.stdout


def test_a_study_replays_to_the_same_predictions_with_the_endpoint_gone(
    record, tmp_path, one_byte_changed
):
    with one_byte_changed(record.table):
        replay = lineage.replay(record.study.report, out=tmp_path, quiet=True)
    assert replay.same, replay.differences
    assert {node.kind for node in replay.recomputed} >= {"trial", "assessment", "table"}
    assert sum(node.kind == "reply" for node in replay.followed) == 6
    again = pd.read_csv(tmp_path / "study/predictions.csv")
    assert again.equals(pd.read_csv(record.folder / "study/predictions.csv")) and len(again)
    assert lineage.cost(replay.run_id)[-1].llm_calls == 0


def test_a_built_in_study_replays_and_a_changed_referee_shows(record, tmp_path, monkeypatch):
    study = phytoflow.discover(record.table, "Predict mass.", out=tmp_path, time=4, quiet=True)
    assert lineage.replay(study.report, quiet=True).differences == {}
    keep = Referee.keep
    monkeypatch.setattr(Referee, "keep", lambda self, values: keep(self, values + 0.5))
    assert "by up to 0.5" in lineage.replay(study.report, quiet=True).differences["trial trial 1"]


def test_a_file_that_was_overwritten_by_another_known_one_is_changed(record, one_byte_changed):
    for path, other in (
        ("pots/pot-b.png", "pots/pot-c.png"),
        ("first/traits.csv", "second/traits.csv"),
    ):
        with one_byte_changed(record.folder / path):
            shutil.copy(record.folder / other, record.folder / path)
            assert [each.path for each in lineage.verify(record.folder / path).faults] == [
                record.folder / path
            ]


def test_a_later_study_leaves_an_earlier_ones_origin_alone(record, tmp_path):
    before = lineage.upstream(record.study.report)
    phytoflow.discover(
        record.table, "Predict mass.", out=tmp_path, iterations=1, seed=2, quiet=True
    )
    assert lineage.upstream(record.study.report) == before
