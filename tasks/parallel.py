"""Work on many images at once, in threads: decoding, hashing and the network release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from phytoflow.store.errors import UnreadableImageError
from phytoflow.store.progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BATCH_PER_WORKER = 64


def batches(items: Sequence[Item], workers: int) -> Iterator[Sequence[Item]]:
    """A batch is one Prefect task and one commit, so it is also the most that a crash can lose."""
    size = BATCH_PER_WORKER * workers
    return (items[start : start + size] for start in range(0, len(items), size))


def each_image(
    work: Callable[[Item], Outcome], items: Sequence[Item], workers: int, progress: Progress
) -> list[Outcome | UnreadableImageError]:
    """One bad image gives its error in place of a result, and the rest go on."""

    def attempt(item: Item) -> Outcome | UnreadableImageError:
        try:
            return work(item)
        except UnreadableImageError as error:
            return error

    outcomes = []
    with ThreadPoolExecutor(workers) as pool:
        for outcome in pool.map(attempt, items):
            outcomes.append(outcome)
            progress.advance()
    return outcomes
