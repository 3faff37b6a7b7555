"""Run questions off the event loop, one at a time: flows that start together stall on SQLite."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from phytoflow.flows.definition import start
from phytoflow.flows.questions import ask_flow
from phytoflow.store.progress import listening
from phytoflow.store.requests import AskRequest
from phytoflow.tasks.reports.answers import Answer


class Asker:
    """Make it while connected to Prefect, whose address is held in context variables."""

    def __init__(self) -> None:
        self._context, self._worker = copy_context(), ThreadPoolExecutor(1)

    def ask(self, question: str, conversation: str, progress: list[str]) -> asyncio.Future[Answer]:
        """The last line of `progress` says how far it is."""

        def note(activity: str, done: int, total: int) -> None:
            progress[:] = [f"{activity}: {done:,} of {total:,}"]

        def work() -> Answer:
            progress[:] = ["Working on the question"]
            with listening(note):
                return start(ask_flow, AskRequest.of(question=question, conversation=conversation))

        return asyncio.wrap_future(self._worker.submit(self._context.copy().run, work))
