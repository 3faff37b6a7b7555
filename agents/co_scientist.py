"""The Co-Scientist: it finds the experiment, keeps the conversation, and fills in the plan."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from phytoflow.agents.planning import QuestionView, Reading, read_built_in, read_by_llm
from phytoflow.lineage.history import list_runs
from phytoflow.store import schema
from phytoflow.store.artifacts import write_atomically
from phytoflow.store.errors import InputError, UnclearError, some
from phytoflow.store.hashing import key_of
from phytoflow.store.plans import Plan
from phytoflow.store.requests import BUILT_IN, AskRequest, RunRequest
from phytoflow.store.workspace import Workspace
from phytoflow.tasks.analysis.description import describe
from phytoflow.tasks.analysis.design import Design, design_of
from phytoflow.tasks.readiness.preview import preview

if TYPE_CHECKING:
    from phytoflow.lineage.recorder import Recorder


class Conversation:
    """Its only state is the last plan, in a file, so it goes on across commands and restarts."""

    def __init__(self, workspace: Workspace, request: AskRequest) -> None:
        self._workspace, self._request = workspace, request
        self._file: Path = workspace.home / "conversations" / f"{key_of(request.conversation)}.json"
        self.previous: Plan | None = None
        with suppress(FileNotFoundError):
            self.previous = Plan.model_validate_json(self._file.read_bytes())
        rows = workspace.catalog.rows(select(schema.experiments))
        self._sources = {row["name"]: row["request"] for row in rows}
        self.experiment = self._experiment()

    def _experiment(self) -> str:
        asked, known = self._request, sorted(self._sources, key=len, reverse=True)
        if not known:
            raise InputError(
                self._workspace.home, "there is no experiment yet", "Run `phytoflow run` first"
            )
        if asked.experiment and asked.experiment not in known:
            raise InputError(
                asked.experiment, "there is no such experiment", f"Use {some(sorted(known), 12)}"
            )
        named = [
            name
            for name in known
            if re.search(
                rf"(?i)\b(?:in|of|for|experiment) (?:the )?{re.escape(name)}(?![\w-])",
                asked.question,
            )
        ]
        # A question in another conversation must not change the subject of this one.
        latest = (
            run.experiment
            for run in list_runs(self._workspace.catalog, status="completed")
            if run.experiment in known
            and run.parameters.get("conversation", asked.conversation) == asked.conversation
        )
        return asked.experiment or next(iter(named), None) or next(latest, known[0])

    @property
    def source(self) -> RunRequest:
        return RunRequest.of(**self._sources[self.experiment] | {"experiment": self.experiment})

    def keep(self, plan: Plan) -> None:
        write_atomically(self._file, plan.model_dump_json().encode())

    def design(self) -> Design:
        return design_of(preview(self._workspace, self.source), self.source)

    def read(self, recorder: "Recorder | None" = None) -> Reading:
        """Raises with a question back, or with what is wrong. A language model needs a recorder."""
        design, same = self.design(), self.previous and self.previous.experiment == self.experiment
        view = QuestionView(self._request.question, design.outline, self.previous if same else None)
        if recorder and self._request.llm != BUILT_IN:
            reading = read_by_llm(recorder, self._request.llm, design, view)
        else:
            reading = read_built_in(design, view)
        if reading.kind == "unclear":
            if reading.plan:
                self.keep(reading.plan)
            raise UnclearError(reading.text)
        return reading


def experiments(workspace: Workspace) -> list[str]:
    return sorted(row["name"] for row in workspace.catalog.rows(select(schema.experiments.c.name)))


def greeting(workspace: Workspace) -> list[str]:
    try:
        conversation = Conversation(
            workspace, AskRequest.of(question="Hello", conversation="greeting")
        )
        design = conversation.design()
    except InputError as error:
        return [str(error)]
    name = conversation.experiment
    others = [each for each in experiments(workspace) if each != name]
    overview = describe(design, Plan(experiment=name, task="describe"), design.images)
    things = "genotypes" if "genotype" in design.outline.levels else "plants"
    return [
        f"The experiment is {name}.",
        *overview.sentences,
        *[f"To ask about another, say 'in' and its name: {some(others, 12)}."] * bool(others),
        f"Try: Which {things} "
        f"{'grew the most' if len(design.outline.rounds) > 1 else 'are the largest'}?",
    ]
