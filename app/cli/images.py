"""The commands that process images."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from phytoflow import api
from phytoflow.api.images import DEMO_RESULTS, RESULTS
from phytoflow.api.terminal import console, print_facts
from phytoflow.cli.options import DateOrder, DryRun, Out, by_role
from phytoflow.store.errors import counted, some

if TYPE_CHECKING:
    from phytoflow.flows.phenotyping import RunResult

Images = Annotated[Path, Argument(metavar="IMAGES", help="A folder of photos, or one photo.")]
Model = Annotated[str, Option(metavar="NAME", help="'default', or a .safetensors decoder.")]
MAX_RANKINGS = 8


def _unreadable(causes: Mapping[str, str]) -> list[tuple[str, str]]:
    count = [("Unreadable", counted(len(causes), "image"))] if causes else []
    return count + [("", f"{name}: {cause}") for name, cause in causes.items()]


def _leaders(result: "RunResult") -> list[tuple[str, str]]:
    """The first comparison of each experiment, if there are genotypes to rank."""
    from phytoflow.tasks.reports.wording import ranking_lines

    firsts = {each.experiment: each for each in reversed(result.comparisons)}
    lines = [
        ("Ranking", f"{name}: {line}" if len(firsts) > 1 else line)
        for name, comparison in sorted(firsts.items())
        if comparison.ranked == "genotype"
        for line in ranking_lines(comparison)
    ]
    return lines[:MAX_RANKINGS]


def _print_outcome(result: "RunResult") -> None:
    from phytoflow.tasks.traits.definitions import FLAGS
    from phytoflow.tasks.traits.quality import flag_counts

    usable = len(result.traits) - len(result.unreadable)
    work = f"{result.segmented} segmented now, {usable - result.segmented} reused"
    flags = [
        ("Flagged", f"{flag}, {counted(count, 'image')}. {FLAGS[flag]}")
        for flag, count in flag_counts(result.traits).items()
        if count and flag != "unreadable"
    ]
    console().print()
    print_facts(
        [
            ("Done", f"{counted(usable, 'image')}: {work}"),
            *_unreadable(result.unreadable),
            *flags,
            *_leaders(result),
            ("Traits", result.report.with_name("traits.csv")),
            ("Report", result.report),
            ("Run", result.run_id),
        ]
    )


def run(
    images: Images,
    metadata: Annotated[
        Path | None,
        Option(metavar="TABLE", help="CSV or xlsx, with a row for each image or plant."),
    ] = None,
    out: Out = RESULTS,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="By default, the folder's name.")
    ] = None,
    pattern: Annotated[
        str | None, Option(metavar="TEXT", help="How files are named, such as '{plant}_{date}_*'.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="A column's role, such as plant=Barcode. Repeatable."),
    ] = None,
    date_order: DateOrder = None,
    modality: Annotated[str, Option(metavar="rgb", help="The kind of camera.")] = "rgb",
    view: Annotated[
        str | None,
        Option(metavar="side|top", help="The view, where neither table nor name gives one."),
    ] = None,
    mm_per_px: Annotated[
        float | None, Option(metavar="X", help="The scale; adds traits in mm.")
    ] = None,
    base_row: Annotated[
        int | None,
        Option(
            metavar="PX", help="The soil line in side views, from the top. By default it is found."
        ),
    ] = None,
    keep: Annotated[
        str,
        Option(
            metavar="auto|largest|all",
            help="Measure the largest plant or all in view; auto expects one and flags several.",
        ),
    ] = "auto",
    model: Model = "default",
    dry_run: DryRun = False,
) -> None:
    """Measure plants in photos; write traits.csv, ranking.csv and report.html."""
    options: dict[str, Any] = {
        "metadata": metadata,
        "out": out,
        "experiment": experiment,
        "pattern": pattern,
        "columns": by_role(column, "--column", "plant=Barcode"),
        "date_order": date_order,
        "modality": modality.lower(),
        "view": view,
        "mm_per_px": mm_per_px,
        "base_row": base_row,
        "keep": keep,
        "model": model,
    }
    if dry_run:
        api.dry_run(images, **options)
    else:
        _print_outcome(api.run(images, **options))


def segment(images: Images, out: Out, model: Model = "default") -> None:
    """Write a mask for each photo: 255 is any plant in view."""
    result = api.segment(images, out=out, model=model)
    done = f"{counted(len(result.masks), 'mask')} in {out}: {result.segmented} segmented now"
    skipped = [("Skipped", f"not PNG, JPEG or TIFF: {some(result.unsupported)}")] * bool(
        result.unsupported
    )
    print_facts([("Done", done), *_unreadable(result.unreadable), *skipped, ("Run", result.run_id)])


def demo(out: Out = DEMO_RESULTS) -> None:
    """Run everything on a simulated experiment."""
    console().print(
        "This demo's data is simulated: 3 genotypes, watered or in drought, from the side."
    )
    result = api.demo(out=out)
    from phytoflow.flows.demo import PLANTED

    _print_outcome(result)
    console().print(f"\nWhat the simulator planted: {PLANTED}")
    console().print(
        f"Trace a number:  phytoflow lineage upstream {result.traits['lineage_id'].iloc[-1]}"
    )
    console().print("Browse the runs: phytoflow up")
