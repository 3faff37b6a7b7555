"""A swarm's roles, played by language models."""

import ast

from phytoflow.agents.client import Client, Role
from phytoflow.agents.swarm.designs import ChangeError, applied, key_of_design
from phytoflow.agents.swarm.roles import (
    Contribution,
    Implementation,
    Review,
    Roster,
    Suggestions,
    View,
)
from phytoflow.agents.swarm.rosters import roster_fault


def _change_fault(view: View, change: Implementation) -> str | None:
    try:
        design = applied(change, view.champion, view.arena.space)
        for name in (name for name in design.files if name.endswith(".py")):
            ast.parse(design.files[name], name)
    except (ChangeError, SyntaxError, RecursionError) as error:
        return str(error)
    is_same = key_of_design(design) == view.state.champion
    return "seeds and comments aside, it changes nothing" if is_same else None


class LlmSwarm:
    """Analysts and the discussion use the client's "analyst", and experimenters its "engineer"."""

    is_free = False

    def __init__(self, client: Client) -> None:
        self._client = client

    def contribute(self, view: View) -> Contribution:
        return self._client.ask(Role("analyst", "swarm_contribution", Contribution), view)

    def write_roster(self, view: View) -> Roster:
        role = Role("analyst", "swarm_roster", Roster)
        return self._client.ask(role, view, lambda reply: roster_fault(reply.teams, view.state))

    def suggest(self, view: View) -> Suggestions:
        reply = self._client.ask(Role("analyst", "swarm_ideas", Suggestions), view)
        ideas = [idea.model_copy(update={"change": None}) for idea in reply.ideas]
        return reply.model_copy(update={"ideas": ideas})

    def review(self, view: View) -> Review:
        return self._client.ask(Role("analyst", "swarm_review", Review), view)

    def implement(self, view: View) -> Implementation:
        role = Role("engineer", "swarm_experiment", Implementation)
        return self._client.ask(role, view, lambda reply: _change_fault(view, reply))
