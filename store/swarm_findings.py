"""What a swarm did, as its report and result.json tell it."""

from phytoflow.store.problems import Record
from phytoflow.store.swarms import Post, Status


class Tried(Record):
    number: int
    team: str
    direction: str
    plan: str
    status: Status
    verdict: str
    score: float | None
    """The mean over its runs, in validation."""
    runs: int
    runs_used: int | None
    """By the whole swarm, when it ended."""
    reapplied: int


class TeamStory(Record):
    era: int
    from_run: int
    why: str
    name: str
    origin: str
    axis: str
    hypothesis: str
    refuted_if: str
    members: list[str]
    experiments: int
    wins: int


class SwarmFindings(Record):
    ancestry: list[Tried]
    """From the start to the champion: all that worked."""
    experiments: list[Tried]
    dead_ends: dict[str, str]
    teams: list[TeamStory]
    forum: list[Post]
    runs_used: int
    seed_noise: float | None
    """None for a table, whose noise is judged for each pair of candidates."""
