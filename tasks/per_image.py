"""Run a stage on just those images that have no result yet."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from phytoflow.lineage.recorder import Recorder
from phytoflow.store.errors import UnreadableImageError
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.tasks.parallel import batches
from phytoflow.tasks.readiness.files import Photo

Job = tuple[str, Photo]
"""The key of a result, and the photo to make it from."""
Outcome = Node | UnreadableImageError


@dataclass(frozen=True)
class Results:
    nodes: dict[str, Node]
    """By the photo's name."""
    unreadable: dict[str, str]
    computed: int


def compute_missing(
    recorder: Recorder,
    activity: str,
    keys: Mapping[Photo, str],
    run_batch: Callable[[Sequence[Job], Progress], Sequence[Outcome]],
    lost: Collection[str] = (),
) -> Results:
    """`lost` holds keys that must be computed even if they have a node."""
    outcomes: dict[str, Outcome] = dict(recorder.known(set(keys.values()).difference(lost)))
    # Copies of one photo share a key, and so are computed once.
    missing = list({key: photo for photo, key in keys.items() if key not in outcomes}.items())
    progress = Progress(activity, len(missing))
    for batch in batches(missing, recorder.workspace.settings.workers):
        outcomes |= zip((key for key, _ in batch), run_batch(batch, progress), strict=True)
    by_name = {photo.name: outcomes[key] for photo, key in keys.items()}
    return Results(
        {name: each for name, each in by_name.items() if isinstance(each, Node)},
        {name: each.cause for name, each in by_name.items() if not isinstance(each, Node)},
        sum(isinstance(outcomes[key], Node) for key, _ in missing),
    )
