"""From a folder of photos to traits, rankings and a report."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from prefect import flow

from phytoflow.lineage.recorder import Recorder, recording
from phytoflow.store.requests import RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.analysis.ranking import Comparison
from phytoflow.tasks.analysis.stage import rank_genotypes
from phytoflow.tasks.readiness.preview import preview
from phytoflow.tasks.readiness.stage import checksum_images, link_metadata
from phytoflow.tasks.readiness.summary import summarise
from phytoflow.tasks.reports.stage import write_report
from phytoflow.tasks.segmentation.stage import segment_images
from phytoflow.tasks.segmentation.weights_file import find_weights
from phytoflow.tasks.traits.stage import measure_images
from phytoflow.tasks.traits.table_stage import tabulate


@dataclass(frozen=True)
class RunResult:
    run_id: str
    traits: pd.DataFrame
    ranking: pd.DataFrame
    comparisons: list[Comparison]
    """The rankings in full: their windows, and the plants that were left out."""
    report: Path
    unreadable: dict[str, str]
    """The cause, by the image's name."""
    segmented: int
    """How many images the model had to look at; the other masks were there already."""
    measured: int


def phenotype(recorder: Recorder, request: RunRequest) -> RunResult:
    folder = checksum_images(recorder, request.images)
    links = link_metadata(recorder, folder, request)
    masks = segment_images(recorder, links.photos, find_weights(request.model))
    traits = measure_images(recorder, links.photos, masks.nodes, request.keep)
    unreadable = folder.unreadable | masks.unreadable | traits.unreadable
    table = tabulate(recorder, links, traits.nodes, unreadable, request)
    ranked = rank_genotypes(recorder, table, request.out)
    report = write_report(
        recorder, table, ranked, traits.nodes, unreadable, summarise(links), request
    )
    return RunResult(
        recorder.run.id,
        table.rows,
        ranked.rows,
        ranked.comparisons,
        report,
        unreadable,
        masks.computed,
        traits.computed,
    )


@flow(name="run")
def run_flow(request: RunRequest) -> RunResult:
    workspace = Workspace()
    with recording(
        workspace, preview(workspace, request).title, request.model_dump(mode="json")
    ) as recorder:
        return phenotype(recorder, request)
