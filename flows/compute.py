"""The Compute Agent: carry a plan out, and compute only what it needs and is missing or stale."""

from dataclasses import replace

from phytoflow.flows.phenotyping import index_images, measure_plants
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.plans import Plan
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.analysis.answer_stage import analyse
from phytoflow.tasks.analysis.description import describe
from phytoflow.tasks.analysis.design import chosen_images, design_of, with_one_direction
from phytoflow.tasks.reports.answer_stage import write_answer
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.illustrations import curves, overlays
from phytoflow.tasks.reports.suggestions import suggestions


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
