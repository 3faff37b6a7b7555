"""The Compute Agent: carry a plan out, and compute only what it needs and is missing or stale."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from phytoflow.flows.definition import start
from phytoflow.flows.phenotyping import index_images, measure_plants
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.errors import some
from phytoflow.store.plans import Plan
from phytoflow.store.requests import DiscoverRequest, RunRequest
from phytoflow.tasks.analysis.answer_stage import analyse
from phytoflow.tasks.analysis.description import describe
from phytoflow.tasks.analysis.design import Design, chosen_images, design_of, with_one_direction
from phytoflow.tasks.analysis.features import tabulate_plants, target_of
from phytoflow.tasks.reports.answer_stage import write_answer
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.illustrations import curves, overlays
from phytoflow.tasks.reports.suggestions import suggestions
from phytoflow.tasks.traits.table_stage import Table

SEARCH_SECONDS = 30


def _predict(
    recorder: Recorder, design: Design, plan: Plan, table: Table, out: Path, begun: Answer
) -> Answer:
    """The study is a run of its own, and is replayed as one."""
    from phytoflow.flows.discovery import discover_flow

    (plants, columns), target = (
        tabulate_plants(recorder, design, plan, table, out),
        target_of(design, plan),
    )
    if recorder.is_replay:
        return begun
    request = DiscoverRequest.of(
        table=plants,
        question="Predict the measurement from the traits.",
        target=target,
        split="group:tray" if "tray" in columns else None,
        withhold=["plant_id"],
        experiment=plan.experiment,
        time=SEARCH_SECONDS,
        llm=begun.backend,
        out=out,
    )
    study = start(discover_flow, request)
    shares = study.findings.holdout.importances
    importances = pd.DataFrame({"feature": list(shares), "error_growth": list(shares.values())})
    leading = [name for name, share in shares.items() if share > 0 and study.findings.signal]
    relied = [f"The model relies most on {some(leading, 3)}."] if leading else []
    return replace(
        begun,
        sentences=[*study.findings.verdict, *relied],
        notes=[
            *begun.notes,
            *(
                f"{name} was withheld: {why}"
                for name, why in study.findings.withheld.items()
                if name != "plant_id"
            ),
        ],
        tables={"importances": importances},
        report=study.report,
    )


def carry_out(
    recorder: Recorder, plan: Plan, source: RunRequest, begun: Answer, question: str
) -> Answer:
    """`source` says where the experiment lies and how it is measured, and where the answer goes."""
    links = index_images(recorder, source)
    design = design_of(links, source)
    plan = with_one_direction(design, plan)
    images, begun = chosen_images(design, plan), replace(begun, plan=plan)
    if plan.task == "describe" and plan.topic != "flags":
        return replace(begun, sentences=describe(design, plan, images).sentences)
    needed = replace(
        links,
        fields=links.fields.loc[images.index],
        own_columns=links.own_columns.loc[images.index],
    )
    measured = measure_plants(recorder, needed, source)
    if plan.task == "predict":
        return _predict(
            recorder,
            design,
            plan,
            measured.table,
            source.out,
            replace(begun, segmented=measured.segmented),
        )
    analysis = analyse(recorder, design, plan, measured.table, source.out)
    found, values = analysis.conclusions, analysis.values
    answer = replace(
        begun,
        sentences=found.sentences,
        notes=[*begun.notes, *found.notes],
        suggestions=suggestions(plan, design.outline),
        ranking=found.ranking,
        tables=found.tables,
        segmented=measured.segmented,
    )
    if values:
        pictures = overlays(recorder.workspace.artifacts, values, measured.traits.nodes)
        answer = replace(answer, curves=curves(design, values), overlays=pictures)
    return replace(
        answer, report=write_answer(recorder, question, design, answer, analysis, source.out)
    )
