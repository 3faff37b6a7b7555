from datetime import date

import pytest

from phytoflow import lineage
from phytoflow.agents.builtin.archivist import RecordView, plan_query
from phytoflow.store.errors import InputError, ServiceError


def planned(question):
    def latest_runs(filters):
        return ["study2", "study1"] if filters.get("flow") else ["run2", "run1"]

    known = {"default", "analyst"}.__contains__
    return plan_query(RecordView(question, date(2025, 6, 11), ["maize 24"], [], known, latest_runs))


@pytest.mark.parametrize(
    ("question", "command"),
    [
        ("Where did results/report.html come from?", "upstream results/report.html"),
        ("which model made the mask of P12.JPG", "upstream mask:P12.JPG --kind model"),
        ("Which images went into the latest report?", "upstream report.html --kind image"),
        ("which prompts did the last study use?", "upstream study2 --kind template"),
        ("trace r9c77512c58260b1358f", "upstream r9c77512c58260b1358f"),
        ("What was made from 'my plant.png'?", "downstream 'my plant.png'"),
        ("which reports used the analyst prompt?", "downstream analyst --kind report"),
        ("What is affected if day1/P12.jpg was bad?", "impact day1/P12.jpg"),
        ("what if model phytoflow-segmenter/1 is wrong", "impact phytoflow-segmenter/1"),
        ("What changed between the last two runs?", "diff run1 run2"),
        ("compare the last two studies", "diff study1 study2"),
        ("how do runs 3f2a9c1e and 77ab01cd differ?", "diff 3f2a9c1e 77ab01cd"),
        ("How many tokens did the last study use?", "cost study2"),
        ("which stage is slowest?", "cost"),
        ("what did maize 24 cost this month", "cost --experiment 'maize 24' --since 2025-06-01"),
        ("Which runs failed this week?", "runs --status failed --since 2025-06-09"),
        ("list the last five studies", "runs --flow discover --limit 5"),
        ("what were the parameters of the previous run?", "show run1"),
        ("Which images were segmented by the default model?", "downstream default --kind image"),
        ("Which masks did the default model produce?", "downstream default --kind mask"),
        ("What is based on meta.csv?", "downstream meta.csv"),
        ("Which plants are affected if a.png is bad?", "impact a.png"),
        ("Did the last run fail?", "runs --limit 1"),
        ("What failed?", "runs --status failed"),
        ("Where does the last study's report come from?", "upstream study2"),
        ("Has anything been tampered with?", "verify"),
        ("is traits.csv still intact?", "verify traits.csv"),
    ],
)
def test_usual_questions_become_the_right_query(question, command):
    assert planned(question).command == f"phytoflow lineage {command}"


@pytest.mark.parametrize(
    "question",
    [
        "delete all runs",
        "What affected traits.csv?",
        "Which images were bad in the last run?",
        "Which run was slowest?",
        "which runs did not fail?",
        "which runs failed before 2025-01-01?",
        "what is affected?",
        "where did a.png and b.png come from",
        "compare the last three runs",
        "which failed runs used a.png?",
        "'; DROP TABLE runs; --",
    ],
)
def test_a_question_is_never_answered_in_part(question):
    assert planned(question).action is None


def test_the_answer_comes_from_the_record(record):
    found = lineage.ask("what is affected if pot-c.png is bad?")
    assert found.result == lineage.impact("pot-c.png")
    with pytest.raises(InputError, match="does not know 'weather'"):
        lineage.ask("what is the weather?")


def test_a_language_model_can_only_choose_a_query_and_its_prompt_is_recorded(record, llm):
    llm.next["Query"] = [
        {"action": "drop"},
        {"action": "cost", "subject": record.study.findings.run_id},
    ]
    assert lineage.ask("Was that study dear?", quiet=True).result[-1].tokens == 6000
    assert "Was that study dear?" in llm.prompts("Query")[0]
    assert lineage.cost(flow="lineage-ask", limit=1)[-1].llm_calls == 2
    llm.next["Query"] = ["Certainly!"] * 3
    with pytest.raises(ServiceError, match="no usable reply"):
        lineage.ask("Was that study dear?", quiet=True)
