"""Run a stage on just those images that have no result yet. Each batch is a Prefect task."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage, Step
from phytoflow.store.errors import UnreadableImageError
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.tasks.parallel import batches, each_image
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.files import Photo

Job = tuple[str, Photo]
"""The key of a result, and the photo to make it from."""
Outcome = Node | UnreadableImageError


@dataclass(frozen=True)
class Results:
    nodes: dict[str, Node]
    """By the photo's name."""
    unreadable: dict[str, str]

    def __or__(self, later: "Results") -> "Results":
        """The later result, or failure, replaces the earlier one."""
        kept = {name: node for name, node in self.nodes.items() if name not in later.unreadable}
        return Results(kept | later.nodes, self.unreadable | later.unreadable)


@dataclass(frozen=True)
class Work:
    stage: Stage
    activity: str
    """For the progress bar."""
    counted_as: str
    make: Callable[[str, Photo], tuple[Node, Sequence[Node]]]
    """Gives the result with that key, and what it came from."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    commit: Callable[[Step], object] = lambda _: None
    """Adds what else a batch must write."""


def _batch(
    recorder: Recorder, work: Work, jobs: Sequence[Job], progress: Progress
) -> list[Outcome]:
    with recorder.step(work.stage, **work.parameters) as step:
        made = each_image(
            lambda job: work.make(*job), jobs, recorder.workspace.settings.workers, progress
        )
        outcomes = [
            step.made(each[0], *each[1]) if isinstance(each, tuple) else each for each in made
        ]
        step.metrics[work.counted_as] = len(step.outputs)
        step.metrics["images_unreadable"] = len(jobs) - len(step.outputs)
        work.commit(step)
    return outcomes


@cache
def _task(stage: Stage) -> Callable[[Recorder, Work, Sequence[Job], Progress], list[Outcome]]:
    return stage_task(stage)(_batch)


def compute_missing(
    recorder: Recorder, work: Work, keys: Mapping[Photo, str], lost: Collection[str] = ()
) -> Results:
    """`lost` holds keys that must be computed even if they have a node."""
    outcomes: dict[str, Outcome] = dict(recorder.known(set(keys.values()).difference(lost)))
    # Copies of one photo share a key, and so are computed once.
    missing = list({key: photo for photo, key in keys.items() if key not in outcomes}.items())
    progress = Progress(work.activity, len(missing))
    for batch in batches(missing, recorder.workspace.settings.workers):
        made = _task(work.stage)(recorder, work, batch, progress)
        outcomes |= zip((key for key, _ in batch), made, strict=True)
    by_name = {photo.name: outcomes[key] for photo, key in keys.items()}
    paths = {photo.name: photo.path for photo in keys}
    return Results(
        {name: each for name, each in by_name.items() if isinstance(each, Node)},
        {
            name: each.about(paths[name])
            for name, each in by_name.items()
            if not isinstance(each, Node)
        },
    )
