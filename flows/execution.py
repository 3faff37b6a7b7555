"""Carry a plan out: index, measure what is missing or stale, analyse and illustrate."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from phytoflow.flows.masking import segmented
from phytoflow.flows.phenotyping import Measured, index_images, measure_plants
from phytoflow.flows.prediction_bridge import find_predictors
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.plans import Plan
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.analysis.answer_stage import analyse
from phytoflow.tasks.analysis.bases import from_usual_base
from phytoflow.tasks.analysis.description import describe
from phytoflow.tasks.analysis.design import Design, design_of
from phytoflow.tasks.analysis.selection import chosen_images, with_one_direction
from phytoflow.tasks.held import Held
from phytoflow.tasks.readiness.index import is_all_measured
from phytoflow.tasks.readiness.linking import Links
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.illustrations import illustrated
from phytoflow.tasks.reports.suggestions import suggestions

Shelf = dict[str, Held[Any]]
"""What earlier questions about the same files left behind."""


def _indexed(recorder: Recorder, source: RunRequest, shelf: Shelf) -> tuple[Links, Design]:
    def index() -> tuple[Links, Design]:
        links = index_images(recorder, source)
        return links, design_of(links, source)

    if "index" not in shelf:
        shelf["index"] = Held.made(recorder, index)
    found: tuple[Links, Design] = shelf["index"].used(recorder)
    return found


def _measured(
    recorder: Recorder,
    links: Links,
    design: Design,
    plan: Plan,
    needed: "pd.Index[str]",
    source: RunRequest,
    shelf: Shelf,
) -> Measured:
    """One table serves every follow-up whose images are in it. `scope` says which those are."""
    held = shelf.get("traits")
    if held and (held.value[1].table.rows.index.get_indexer(needed) >= 0).all():
        kept: tuple[dict[str, Any], Measured] = held.used(recorder)
        recorder.settled(["scope"], lambda: kept[0])
        return kept[1]

    def decide() -> dict[str, Any]:
        is_free = is_all_measured(recorder.workspace.catalog, plan.experiment)
        widest = Plan(experiment=plan.experiment, task=plan.task) if is_free else plan
        return {"scope": widest.model_dump(mode="json", exclude_defaults=True)}

    def measure() -> tuple[dict[str, Any], Measured]:
        scope = recorder.settled(["scope"], decide)
        images = chosen_images(design, Plan.model_validate(scope["scope"])).index
        found = measure_plants(recorder, links.of_rows(images), source)
        rows = from_usual_base(found.table.rows)
        return scope, replace(found, table=replace(found.table, rows=rows))

    shelf["traits"] = made = Held.made(recorder, measure)
    return made.value[1]


def execute(recorder: Recorder, plan: Plan, source: RunRequest, shelf: Shelf, llm: str) -> Answer:
    """`source` says where the experiment lies and how it is measured, and where the answer goes."""
    links, design = _indexed(recorder, source, shelf)
    plan = with_one_direction(design, plan)
    images, answer = chosen_images(design, plan), Answer([], recorder.run.id, plan, llm)
    if plan.task == "describe" and plan.topic != "flags":
        return replace(answer, sentences=describe(design, plan, images).sentences)
    measured = _measured(recorder, links, design, plan, images.index, source, shelf)
    rows, answer = measured.table.rows, replace(answer, segmented=segmented(recorder))
    table = replace(measured.table, rows=rows.iloc[np.sort(rows.index.get_indexer(images.index))])
    if plan.task == "predict":
        return find_predictors(recorder, design, plan, table, source.out, answer)
    analysis = analyse(recorder, design, plan, table)
    answer = replace(
        answer,
        **vars(analysis.conclusions),
        suggestions=suggestions(plan, design.outline),
        nodes=analysis.nodes,
    )
    if not analysis.values:
        return answer
    artifacts = recorder.workspace.artifacts
    return illustrated(answer, design, analysis.values, measured.traits.nodes, artifacts)
