import hashlib
import json
import zipfile

import pytest
from rocrate.rocrate import ROCrate

from phytoflow import lineage
from phytoflow.store.errors import InputError


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_crate_holds_the_chain_with_checksums_and_none_of_the_authors_folders(record, tmp_path):
    lineage.export(record.second.report, out=tmp_path / "crate", images=True)
    crate = ROCrate(tmp_path / "crate")
    files = {
        each["name"]: each for each in crate.data_entities if each.get("additionalType") != "traits"
    }
    assert {
        "report.html",
        "traits.csv",
        "plants.csv",
        "default",
        "openlineage.jsonl",
    } <= files.keys()
    for file in (each for each in crate.data_entities if "sha256" in each):
        assert hashlib.sha256(file.source.read_bytes()).hexdigest() == file["sha256"]
    [segmenting, *_] = [
        each for each in crate.get_by_type("CreateAction") if "segment," in each["name"]
    ]
    assert {each.get("additionalType") for each in segmenting["object"]} >= {"image", "model"}
    assert segmenting["result"][0]["additionalType"] == "mask"
    for path in (tmp_path / "crate").glob("*.json*"):
        assert str(record.folder) not in path.read_text()
    with pytest.raises(InputError, match="exists already"):
        lineage.export(record.second.report, out=tmp_path / "crate")


def test_a_zip_leaves_the_images_out_and_a_changed_chain_is_refused(
    record, tmp_path, one_byte_changed
):
    names = zipfile.ZipFile(
        lineage.export(record.first.run_id, out=tmp_path / "a.zip").path
    ).namelist()
    assert "ro-crate-metadata.json" in names and not [name for name in names if "image/" in name]
    with (
        one_byte_changed(record.photos / "pot-b.png"),
        pytest.raises(InputError, match="was changed"),
    ):
        lineage.export(record.first.run_id, out=tmp_path / "b.zip", images=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_events_include_the_run_that_made_what_was_reused(record, tmp_path):
    done = lineage.export(record.second.run_id, out=tmp_path / "e.jsonl", format="openlineage")
    exported = lines(done.path)
    for run in (record.first, record.second):
        assert all(event in exported for event in lineage.events(run.run_id))


def test_the_corpus_pairs_each_call_with_what_came_of_it(record, tmp_path):
    corpus = lines(lineage.export(record.study.report, out=tmp_path / "c", format="corpus").path)
    assert [(each["role"], each["accepted"]) for each in corpus] == [
        ("analyst", False),
        ("analyst", True),
        ("engineer", True),
        ("engineer", True),
        ("scientist", True),
        ("recommendation", True),
    ]
    assert corpus[0]["messages"][-1] == {"role": "assistant", "content": "no JSON here"}
    findings = record.study.findings
    assert "nowhere" in corpus[2]["next_trial"]["error"]
    assert corpus[3]["next_trial"]["score"] == findings.iterations[0].score
    assert {each["holdout"]["score"] for each in corpus} == {findings.holdout.estimate.score}
