import asyncio
import json
import os
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import few_sites, saved
from mcp import ClientSession, StdioServerParameters, stdio_client
from typer.testing import CliRunner

import phytoflow
from phytoflow.cli import app
from phytoflow.store.errors import InputError, UnclearError
from phytoflow.tasks.simulation.experiment import Design, simulate

NAMES = {"Alta": "<script>", "Media": "=1+1"}
GAIN = "Which genotypes gained the most height?"


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    design = Design(
        replicates=5,
        rounds=2,
        pixels=224,
        seed=5,
        first_day=date(2021, 6, 1),
        interactions={("Nana", "drought"): 1.5},
    )
    made = simulate(design, tmp_path_factory.mktemp("asked"))
    table = pd.read_csv(made.metadata).replace({"genotype": NAMES})
    noise = np.random.default_rng(0).normal(1, 0.02, len(table))
    table["dry mass"] = (
        pd.Series(made.truth["growth_factor"] * noise).groupby(table["plant_id"]).transform("last")
    )
    table.to_csv(made.metadata, index=False)
    phytoflow.index(made.images, metadata=made.metadata, experiment="asked", quiet=True)
    return made


@pytest.fixture
def ask(trial, request):
    options = {"experiment": "asked", "conversation": request.node.name, "quiet": True}
    return lambda question, **more: phytoflow.ask(question, **options | more)


def test_a_question_pays_only_for_its_plants_and_only_once(ask):
    assert ask("How many plants are there?").sentences[0].startswith("30 plants and 60 images")
    assert [ask("How tall are P001 and P002?").segmented for _ in range(2)] == [4, 0]
    assert phytoflow.lineage.replay(ask("just P002").run_id, quiet=True).same
    assert ask("just P003").segmented == 2
    assert phytoflow.lineage.upstream("P001_2021-06-05_side.png")[0].node.kind == "row"


def test_the_planted_effects_come_back_and_follow_ups_keep_the_rest(ask, trial):
    answer = ask(GAIN)
    heights = trial.truth.pivot_table("height_px", ["genotype", "plant_id"], "date")
    true = heights.diff(axis=1).iloc[:, 1].groupby("genotype").mean().rename(NAMES)
    assert dict(answer.ranking[["genotype", "value"]].to_numpy()) == pytest.approx(
        true.to_dict(), abs=4
    )
    assert list(answer.ranking["genotype"]) == ["<script>", "=1+1", "Nana"]
    assert "<script>" not in answer.report.read_text()
    assert "'=1+1" in answer.report.with_name("ranking.csv").read_text()
    assert {"<script>", "=1+1", "Nana"} < set(answer.evidence["quoted"])
    assert answer.evidence["node"].notna().all()
    assert all(ask(each, conversation=each).plan for each in answer.suggestions[:1])

    assert list(ask("only drought").ranking["n"]) == [5, 5, 5]
    plan = ask("now by area").plan
    assert (plan.formula, plan.where) == ("gain(area)", {"treatment": ["drought"]})
    with pytest.raises(UnclearError, match="roots"):
        ask("and the roots?")

    compared, inherited = ask("Does drought affect height gain?"), ask("How heritable is height?")
    for each in (compared, inherited):
        assert len(each.evidence) > 5 and each.evidence["node"].notna().all()
    tables = compared.tables
    by_genotype = tables["contrasts"].set_index("genotype")
    assert (
        by_genotype["high"]["<script>"] < by_genotype["low"]["Nana"]
        and (tables["tests"]["p"] < 0.01).all()
    )


def test_a_follow_up_reuses_the_table_until_a_file_changes(ask, trial):
    first, second = ask(GAIN), ask("only control")
    stages = [step.stage for step in phytoflow.lineage.show(second.run_id).steps]
    assert stages == ["analyse", "answer-report"]
    assert phytoflow.lineage.verify(second.report).ok
    saved_table = trial.metadata.read_text()
    trial.metadata.write_text(saved_table.replace("Nana", "Mini"))
    try:
        assert "Mini" in set(ask("only control").ranking["genotype"])
    finally:
        trial.metadata.write_text(saved_table)
    assert ask(first.plan.model_dump_json()).ranking.equals(first.ranking)
    with pytest.raises(InputError, match=r"The plan.*images"):
        ask('{"task": "rank", "formula": "area", "images": "/"}')


def test_json_has_the_plan_and_the_ranking(trial):
    words = ["ask", "How tall is P001?", "--experiment", "asked", "--json"]
    printed = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    assert printed["plan"]["formula"] == "final(height)"
    assert printed["ranking"][0].keys() >= {"plant_id", "value", "unit", "n"}
    assert printed["checksums"].keys() == {"ranking.csv", "plants.csv"}


def test_a_language_model_plans_and_says_only_what_the_tables_bear_out(ask, llm):
    plan = {"experiment": "asked", "task": "rank", "formula": "gain(height)", "by": "plant"}
    chosen = {"where": {"plant_id": ["P001", "P002"]}}
    claims = "Drought closes stomata. Nana grew best. It gained 12.5 px."
    llm.next["Reading"] = [
        {"kind": "plan", "plan": plan | {"where": {"genotype": ["Invented"]}}},
        {"kind": "plan", "plan": plan | chosen},
        {"kind": "biology", "text": claims},
        {"kind": "unclear", "text": "Which trait?"},
    ]
    value = ask(json.dumps(plan | chosen), llm="built-in").ranking.set_index("plant_id")["value"]
    true = f"P001 gained {value['P001']:.0f} px, perhaps by bolting."
    llm.next["Interpretation"] = [{"sentences": [true, "P002 gained 999 px.", "Nana is hardy."]}]
    answer = ask("Who did best of the first two?")
    assert len(answer.ranking) == 2 and answer.commentary == [true]
    assert "2 sentences" in answer.notes[-1] and "999 px" not in answer.report.read_text()
    assert "there is no such genotype" in llm.prompts("Reading")[1]
    [words] = ask("Why does drought slow growth?").commentary
    assert "stomata" in words and "Nana" not in words and "12.5" not in words
    with pytest.raises(UnclearError, match="Which trait"):
        ask("And then?")
    assert '"gain(height)"' in llm.prompts("Reading")[-1]


def test_what_predicts_a_measurement_leads_back_to_the_pixels(ask, trial, monkeypatch):
    monkeypatch.setattr("phytoflow.flows.prediction_bridge.SEARCH_SECONDS", 3)
    answer = ask("What predicts dry mass?")
    findings = json.loads(answer.report.with_name("result.json").read_text())
    assert findings["target"] == "dry mass" and findings["holdout"]["estimate"]["score"] > 0.6
    images = [
        each for each in phytoflow.lineage.upstream(answer.report) if each.node.kind == "image"
    ]
    assert len(images) == len(trial.truth)
    with pytest.raises(InputError, match="only a measurement of your own"):
        ask("What predicts final height?")


def test_a_real_mcp_client_calls_each_tool(trial, tmp_path):
    command = str(Path(sys.executable).with_name("phytoflow"))
    study = {"table": str(saved(few_sites(), tmp_path)), "question": "Predict mass.", "seconds": 2}
    calls = {
        "experiments": {},
        "ask": {"question": "How tall is P001?", "experiment": "asked"},
        "discover": study | {"out": str(tmp_path / "out")},
        "lineage": {
            "query": {
                "action": "upstream",
                "subject": str(tmp_path / "out/report.html"),
                "kind": "data",
            }
        },
    }

    async def converse():
        server = StdioServerParameters(command=command, args=["mcp"], env=dict(os.environ))
        async with (
            stdio_client(server, sys.__stderr__) as streams,
            ClientSession(*streams) as session,
        ):
            await session.initialize()
            assert {tool.name for tool in (await session.list_tools()).tools} == calls.keys()
            refused = await session.call_tool(
                "ask", {"question": "How sweet is P001?", "experiment": "asked"}
            )
            return refused, {
                name: (await session.call_tool(name, calls[name])).structuredContent
                for name in calls
            }

    refused, results = asyncio.run(converse())
    assert refused.isError and "sweet" in refused.content[0].text
    assert "asked" in results["experiments"]["experiments"]
    assert results["ask"]["ranking"][0]["plant_id"] == "P001"
    assert (
        results["discover"]["findings"]["signal"] and "table.csv" in results["lineage"]["lines"][0]
    )
