"""The page that answers a question, as a Prefect task."""

from pathlib import Path

import pandas as pd

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import Node
from phytoflow.store.plans import Plan
from phytoflow.tasks.analysis.answer_stage import Analysis
from phytoflow.tasks.analysis.design import Design
from phytoflow.tasks.analysis.plant_values import PlantValues
from phytoflow.tasks.analysis.ranking import NOT_GIVEN, Comparison, Ranking
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.reports.answers import Answer, plan_in_words
from phytoflow.tasks.reports.pages import data_uri, render_page
from phytoflow.tasks.reports.wording import number

REPORT = Stage("answer-report", 1)
MAX_ROWS = 60


def _curves(design: Design, plan: Plan, found: PlantValues, ranking: pd.DataFrame) -> list[str]:
    from phytoflow.tasks.reports.figures import growth_curves

    ranked = (
        "genotype" if plan.by == "genotype" and found.rows["genotype"].notna().any() else "plant_id"
    )
    known = found.rows["treatment"].notna().any()
    rows = found.rows.assign(treatment=found.rows["treatment"].fillna(NOT_GIVEN if known else ""))
    leaders = ranking.rename(columns={ranked: "name"})
    panels = [
        Ranking(each, found.window, "", leaders, [], "") for each in sorted(set(rows["treatment"]))
    ]
    traits = [design.traits[name].name for name in found.formula.names if name in design.traits]
    return [
        data_uri(
            growth_curves(Comparison(plan.experiment, trait, None, ranked, rows, panels)), "svg+xml"
        )
        for trait in traits * (rows["round"].nunique() > 1)
    ]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else number(value)
    return "" if value is None else str(value)


@stage_task(REPORT)
def write_answer(
    recorder: Recorder, question: str, design: Design, answer: Answer, analysis: Analysis, out: Path
) -> Path:
    found, run, plan = analysis.values, recorder.run, answer.plan
    assert plan
    with recorder.step(REPORT) as step:
        page = render_page(
            "answer.html",
            {"cell": _cell, "jpeg": lambda content: data_uri(content, "jpeg")},
            question=question,
            answer=answer,
            max_rows=MAX_ROWS,
            curves=_curves(design, plan, found, answer.ranking) if found else [],
            plan=plan_in_words(plan),
            origin=[
                ("Run", f"{run.id}, {run.started:%Y-%m-%d %H:%M} UTC"),
                ("Backend", answer.backend),
                ("Code", f"phytoflow {run.code_version}"),
                *(
                    (node.name, f"SHA-256 {node.sha256}")
                    for node in analysis.nodes
                    if node.kind == "table"
                ),
            ],
            links=recorder.links,
        )
        digest = recorder.workspace.artifacts.put(page)
        report = step.made(
            Node(REPORT.key(digest), "report", "answer.html", digest), *analysis.nodes
        )
    return recorder.deliver(report, out)
