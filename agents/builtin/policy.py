"""The built-in roles, as a team."""

from typing import get_args

from phytoflow.agents.builtin import analyst, librarian, scientist
from phytoflow.agents.memory import AnalystView, EngineerView
from phytoflow.store.requests import AgentRole
from phytoflow.store.studies import Candidate, Proposal
from phytoflow.tasks.modelling.specs import as_candidate

BUILT_IN = "built-in"


class BuiltInTeam:
    is_free = True
    read = staticmethod(librarian.read)
    critique = staticmethod(scientist.critique)
    recommend = staticmethod(analyst.recommend)

    def __init__(self, weigh: analyst.Weigh) -> None:
        self._weigh = weigh
        self.backends: dict[str, str] = dict.fromkeys(get_args(AgentRole), BUILT_IN)

    def propose(self, view: AnalystView) -> Proposal:
        return analyst.propose(view, self._weigh)

    def code(self, view: EngineerView) -> Candidate:
        return as_candidate(view.proposal.members, view.proposal.blend_of)
