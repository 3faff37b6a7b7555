"""When the agents meet, and what makes the teams that they agree on valid."""

from collections import Counter

from phytoflow.store.errors import some
from phytoflow.store.swarms import Era, Experiment, State, Team

STAGNATION = 10


def ended(state: State) -> list[Experiment]:
    """Those that cost compute, in the order in which they ended."""
    tried = [each for each in state.having("won", "lost", "failed") if each.number]
    return sorted(tried, key=lambda each: each.ended_at or 0)


def reason_to_discuss(state: State) -> str | None:
    if not state.eras:
        return "The search begins."
    recent = ended(state)[state.eras[-1].experiments_ended :][-STAGNATION:]
    if len(recent) == STAGNATION and all(each.status != "won" for each in recent):
        return f"{STAGNATION} experiments in a row brought no gain."
    return None


def roster_fault(teams: list[Team], state: State) -> str | None:
    seats = Counter(member for team in teams for member in team.members)
    if missing := [agent for agent in state.agents if agent not in seats]:
        return f"it leaves out {some(missing, 20)}"
    if odd := [name for name, count in seats.items() if count > 1 or name not in state.agents]:
        return f"{some(odd)}: each must be a listed agent, in just one team"
    if len({team.name for team in teams}) < len(teams):
        return "two teams have one name"
    for team in teams:
        if not all(set(role) & set(team.members) for role in (state.analysts, state.experimenters)):
            return f"team {team.name} needs an analyst and an experimenter"
        if unknown := set(team.from_teams) - {each.name for each in state.teams}:
            return f"there is no present team called {some(unknown)}"
    return None


def seated(state: State, weights: list[float]) -> list[list[str]]:
    """Members for each of some teams: one of each role, and the rest by weight."""
    teams: list[list[str]] = [[] for _ in weights]
    for role in (state.analysts, state.experimenters):
        for agent in role:
            sizes = [len(set(members) & set(role)) for members in teams]
            neediest = max(
                range(len(teams)), key=lambda at: (not sizes[at], weights[at] / (sizes[at] + 1))
            )
            teams[neediest].append(agent)
    return teams


def adopt(state: State, teams: list[Team], author: str, why: str) -> None:
    """Ideas that nobody has begun end with their team's era."""
    if fault := roster_fault(teams, state):
        raise ValueError(fault)
    for each in state.having("queued"):
        if not each.design and not each.reapplied:
            each.status, each.verdict = "rejected", "The teams regrouped before it was tried."
    state.eras.append(
        Era(teams=teams, runs_used=state.runs_used, experiments_ended=len(ended(state)), why=why)
    )
    state.post(
        author, "roster", "; ".join(f"{each.name}: {some(each.members, 20)}" for each in teams)
    )


def origin_of(team: Team, teams: list[Team], before: list[Team]) -> str:
    """How a team came out of the teams before it."""
    if len(team.from_teams) != 1:
        return f"merged from {some(team.from_teams)}" if team.from_teams else "created"
    [source] = team.from_teams
    if sum(source in each.from_teams for each in teams) > 1:
        return f"split from {source}"
    members = next(each.members for each in before if each.name == source)
    return "kept" if set(members) == set(team.members) else "rebalanced"
