"""Trait extraction, as Prefect tasks."""

from collections.abc import Mapping, Sequence

import pandas as pd

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.store.requests import Keep
from phytoflow.tasks.parallel import each_image
from phytoflow.tasks.per_image import Job, Outcome, Results, compute_missing
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.files import Photo
from phytoflow.tasks.readiness.masks import unpack_mask
from phytoflow.tasks.readiness.rgb import read_rgb
from phytoflow.tasks.reports.overlays import draw_overlay
from phytoflow.tasks.traits.measurement import measure

MEASURE = Stage("measure", 3)


@stage_task(MEASURE)
def measure_batch(
    recorder: Recorder,
    masks: Mapping[str, Node],
    keep: Keep,
    jobs: Sequence[Job],
    progress: Progress,
) -> list[Outcome]:
    """A `traits` node stands for a row of the trait tables; its artifact is the overlay."""
    workspace, rows = recorder.workspace, {}

    def measure_one(job: Job) -> Node:
        key, photo = job
        mask = masks[photo.name]
        rgb = read_rgb(photo.path, photo.sha256)
        found = unpack_mask(workspace.artifacts.get(str(mask.sha256)))
        measured = measure(rgb, found, keep)
        overlay = draw_overlay(rgb, found, measured.plant)
        rows[key] = measured.values | {"confidence": mask.details["confidence"]}
        details = {"overlay_rows": overlay.rows}
        return Node(key, "traits", photo.name, workspace.artifacts.put(overlay.jpeg), details)

    with recorder.step(MEASURE, keep=keep) as step:
        outcomes = each_image(measure_one, jobs, workspace.settings.workers, progress)
        for (_, photo), outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, Node):
                step.made(outcome, masks[photo.name], photo.node)
        if rows:
            part = pd.DataFrame.from_dict(rows, orient="index", dtype=float).sort_index()
            step.writes.append(
                lambda connection: workspace.traits.add(connection, part.reset_index(names="key"))
            )
        step.metrics["images_measured"] = len(rows)
    return outcomes


def measure_images(
    recorder: Recorder, photos: Sequence[Photo], masks: Mapping[str, Node], keep: Keep
) -> Results:
    keys = {
        photo: MEASURE.key(masks[photo.name].id, keep) for photo in photos if photo.name in masks
    }
    stored = set(recorder.workspace.traits.read(set(keys.values()))["key"])
    results = compute_missing(
        recorder,
        "Measuring",
        keys,
        lambda *work: measure_batch(recorder, masks, keep, *work),
        lost=set(keys.values()) - stored,
    )
    recorder.workspace.traits.compact()
    recorder.count({"images_measured": 0})
    return results
