"""From a folder of photos to traits, rankings and a report."""

from collections.abc import Collection
from pathlib import Path

from phytoflow.flows.definition import recorded_flow
from phytoflow.lineage.recorder import Recorder
from phytoflow.store.requests import RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.analysis.stage import rank_genotypes
from phytoflow.tasks.readiness.preview import preview
from phytoflow.tasks.readiness.stage import checksum_images, link_metadata
from phytoflow.tasks.readiness.summary import summarise
from phytoflow.tasks.reports.outcomes import RunResult
from phytoflow.tasks.reports.stage import write_report
from phytoflow.tasks.segmentation.stage import segment_images
from phytoflow.tasks.segmentation.weights_file import find_weights
from phytoflow.tasks.traits.stage import measure_images
from phytoflow.tasks.traits.table_stage import tabulate


def phenotype(
    recorder: Recorder, request: RunRequest, only: Collection[Path] | None = None
) -> RunResult:
    folder = checksum_images(recorder, request.images, only)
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


@recorded_flow("run", RunRequest, lambda asked: preview(Workspace(), asked).title)
def run_flow(recorder: Recorder, request: RunRequest) -> RunResult:
    """Measure the plants in a folder of photos, rank the genotypes and write a report."""
    return phenotype(recorder, request)
