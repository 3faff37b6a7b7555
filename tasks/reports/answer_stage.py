"""The page that answers a question, and the evidence for its sentences, as a Prefect task."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.reports.answers import Answer, plan_in_words
from phytoflow.tasks.reports.evidence import evidence_table
from phytoflow.tasks.reports.growth_chart import growth_chart
from phytoflow.tasks.reports.pages import data_uri, render_page
from phytoflow.tasks.reports.wording import number

REPORT = Stage("answer-report", 2)
MAX_ROWS = 60


def _charts(answer: Answer) -> list[str]:
    if answer.curves.empty or not answer.window:
        return []
    points = answer.curves
    windows = dict.fromkeys(sorted(points["treatment"].fillna("").unique()), answer.window)
    charts = (growth_chart(own, *answer.leaders, windows) for _, own in points.groupby("trait"))
    return list(filter(None, charts))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else number(value)
    return "" if value is None else str(value)


@stage_task(REPORT)
def write_answer(recorder: Recorder, question: str, answer: Answer, out: Path) -> Answer:
    run, tables = recorder.run, [node for node in answer.nodes if node.kind == "table"]
    assert answer.plan
    with recorder.step(REPORT) as step:
        evidence = evidence_table(answer) if answer.subjects else pd.DataFrame()
        page = render_page(
            "answer.html",
            {"cell": _cell, "jpeg": lambda content: data_uri(content, "jpeg")},
            question=question,
            answer=answer,
            evidence=evidence,
            max_rows=MAX_ROWS,
            curves=_charts(answer),
            plan=plan_in_words(answer.plan),
            origin=[
                ("Run", f"{run.id}, {run.started:%Y-%m-%d %H:%M} UTC"),
                ("Backend", answer.backend),
                ("Code", f"phytoflow {run.code_version}"),
                *(
                    (node.name, f"lineage id {node.id[:12]}; SHA-256 {node.sha256}")
                    for node in tables
                ),
            ],
            links=recorder.links,
        )
        digest = recorder.workspace.artifacts.put(page)
        report = step.made(Node(REPORT.key(digest), "report", "answer.html", digest), *answer.nodes)
    for node in tables:
        recorder.deliver(node, out)
    return replace(answer, evidence=evidence, report=recorder.deliver(report, out))
