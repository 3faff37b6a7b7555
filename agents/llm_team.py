"""The roles, played by language models."""

import ast
import re
from typing import get_args

from phytoflow.agents.client import Role, client_for
from phytoflow.agents.memory import AnalystView, EngineerView, FinalView, PaperView, ScientistView
from phytoflow.store.requests import AgentRole, DiscoverRequest
from phytoflow.store.settings import Settings
from phytoflow.store.studies import Candidate, Code, Critique, PaperNotes, Proposal, Recommendation

LIBRARIAN = Role("librarian", "librarian", PaperNotes)
ANALYST = Role("analyst", "analyst", Proposal)
ENGINEER = Role("engineer", "engineer", Code)
SCIENTIST = Role("scientist", "scientist", Critique)
RECOMMENDER = Role("analyst", "recommendation", Recommendation)


def _unfenced(script: str) -> str:
    return re.sub(r"\A\s*```\w*\n|\n```\s*\Z", "", script).strip() + "\n"


def _syntax_fault(code: Code) -> str | None:
    try:
        ast.parse(_unfenced(code.script))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"the script is not valid Python: {error}"
    return None


class LlmTeam:
    is_free = False

    def __init__(self, request: DiscoverRequest, settings: Settings) -> None:
        self.backends: dict[str, str] = {
            role: request.role_llms.get(role) or request.llm for role in get_args(AgentRole)
        }
        self._client = client_for(self.backends, settings, request.max_cost)

    def read(self, view: PaperView) -> PaperNotes:
        return self._client.ask(LIBRARIAN, view)

    def propose(self, view: AnalystView) -> Proposal:
        allowed = view.brief.problem.outcome.formulations

        def fault(proposal: Proposal) -> str | None:
            if proposal.stop:
                return (
                    "nothing has been tried yet, so stop must be false"
                    if view.number == 1
                    else None
                )
            if proposal.formulation not in allowed:
                return f"this target allows only {allowed[0]}"
            return None if proposal.plan.strip() else "the plan is empty"

        # Members would be run outside the sandbox, so a model may not supply them.
        return self._client.ask(ANALYST, view, fault).model_copy(
            update={"members": [], "blend_of": []}
        )

    def code(self, view: EngineerView) -> Candidate:
        script = _unfenced(self._client.ask(ENGINEER, view, _syntax_fault).script)
        return Candidate(script=script, formulation=view.proposal.formulation)

    def critique(self, view: ScientistView) -> Critique:
        critique = self._client.ask(SCIENTIST, view)
        known = [paper for paper in critique.papers if paper in view.papers]
        return critique.model_copy(update={"papers": known, "features": []})

    def recommend(self, view: FinalView) -> Recommendation:
        allowed = [each.number for each in view.contenders]
        return self._client.ask(
            RECOMMENDER,
            view,
            lambda reply: (
                None if reply.iteration in allowed else f"iteration must be one of {allowed}"
            ),
        )
