"""The discussion: propose, critique, vote to close. The last to speak writes the roster."""

from phytoflow.agents.swarm.lab import Lab
from phytoflow.agents.swarm.roles import Contribution, Roster
from phytoflow.agents.swarm.rosters import adopt
from phytoflow.store.swarms import Post, State, Team

MAX_ROUNDS = 3


def _post(state: State, agent: str, said: Contribution) -> None:
    """A discussion that is resumed does not say it all twice."""
    texts = {
        "pitch": said.pitch
        and f"{said.pitch.axis}: {said.pitch.hypothesis} Refuted if: {said.pitch.refuted_if}",
        "critique": said.critique,
        "vote": "Close." if said.close else "Go on.",
    }
    for kind, text in texts.items():
        if (
            text
            and Post.model_validate({"author": agent, "kind": kind, "text": text})
            not in state.forum[_began(state) :]
        ):
            state.post(agent, kind, text)


def _began(state: State) -> int:
    talk = ("pitch", "critique", "vote", "fault")
    return max((at + 1 for at, post in enumerate(state.forum) if post.kind not in talk), default=0)


def _one_team(state: State) -> list[Team]:
    team = Team(
        name="everyone",
        axis="anything",
        hypothesis="The champion can be beaten.",
        refuted_if="Ten experiments bring no gain.",
        members=state.agents,
    )
    return state.teams or [team]


def discuss(lab: Lab, why: str) -> None:
    state = lab.board.read()
    agents, meeting, since = state.agents, len(state.eras) + 1, _began(state)
    for turn in range(1, MAX_ROUNDS + 1):
        votes = 0
        for agent in agents:
            occasion = f"discussion {meeting}, round {turn}"
            if said := lab.consult(
                agent, occasion, Contribution, lab.scientists.contribute, since=since
            ):
                with lab.board.editing() as state:
                    _post(state, agent, said)
            votes += not said or said.close
        if votes > len(agents) / 2:
            break
    roster = lab.consult(
        agents[-1], f"roster {meeting}", Roster, lab.scientists.write_roster, since=since
    )
    with lab.board.editing() as state:
        # With no valid roster, which the forum has said, the teams stay as they are.
        kept = [
            team.model_copy(update={"from_teams": [team.name] * bool(state.eras)})
            for team in _one_team(state)
        ]
        adopt(state, roster.teams if roster else kept, agents[-1], why)
