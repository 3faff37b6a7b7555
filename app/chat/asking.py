"""Run questions off the event loop, one at a time: flows that start together stall on SQLite."""

import asyncio
import gc
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass

from phytoflow.flows.definition import start
from phytoflow.flows.questions import ask_flow, on_computed
from phytoflow.store.progress import listening
from phytoflow.store.requests import AskRequest
from phytoflow.tasks.reports.answers import Answer


@dataclass(frozen=True)
class Asked:
    progress: list[str]
    """Its one line says how far the work is."""
    computed: asyncio.Future[Answer]
    """Never done, for an answer with no tables."""
    whole: asyncio.Future[Answer]


def _tidy() -> None:
    """Between questions, so that no collection walks a held experiment in the middle of one."""
    gc.collect()
    gc.freeze()


class Asker:
    """Make it while connected to Prefect, whose address is held in context variables."""

    def __init__(self) -> None:
        self._context, self._worker = copy_context(), ThreadPoolExecutor(1)
        self._worker.submit(_tidy)

    def ask(self, question: str, conversation: str) -> Asked:
        progress, computed = ["Waiting for an earlier question"], Future[Answer]()

        def note(activity: str, done: int, total: int) -> None:
            progress[:] = [f"{activity}: {done:,} of {total:,}"]

        def work() -> Answer:
            progress[:] = ["Working on the question"]
            on_computed.set(computed.set_result)
            with listening(note):
                return start(ask_flow, AskRequest.of(question=question, conversation=conversation))

        whole = self._worker.submit(self._context.copy().run, work)
        self._worker.submit(_tidy)
        return Asked(progress, asyncio.wrap_future(computed), asyncio.wrap_future(whole))
