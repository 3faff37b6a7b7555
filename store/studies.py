"""What passes between the roles of a study, and what the referee measures."""

from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from phytoflow.store.problems import Formulation, Record


class Call(Record):
    """One of the toolkit's feature functions."""

    name: str
    options: dict[str, Any] = {}


class Member(Record):
    """One model, and the features that it sees."""

    features: list[Call]
    model: str
    formulation: Formulation
    settings: dict[str, Any] = {}
    use: list[str] | None = None
    """The labels of the features to keep, if not all."""
    weight: float = 1


class Candidate(Record):
    """`members` are run by our own code. Without them, the `script` runs in the sandbox."""

    script: str
    formulation: Formulation
    members: list[Member] = []
    blend_of: list[int] = []
    """The iteration that each member comes from, if all were tried before."""


class Trial(Record):
    """A candidate's result on the validation folds."""

    error: str | None = None
    score: float | None = None
    loss: float | None = None
    """A smoother measure than the score, and lower is better."""
    noise: float = 0
    """The score's standard error over the folds."""
    fold_scores: list[float | None] = []
    features: list[str] = []
    importances: dict[str, float] = {}
    """The share by which the loss grows when a feature is shuffled."""
    missed: int | None = None
    false_alarms: int | None = None
    seconds: float = 0
    log: str = ""
    predictions: str | None = None
    """The digest of the stored array."""


Text = Annotated[str, Field(min_length=1)]


class Proposal(Record):
    reasons: Text = Field(description="Why this is the best next step, or why to stop.")
    stop: bool = Field(description="True to end the search; nothing more is then tried.")
    formulation: Formulation
    plan: str = Field(description="What to build, exactly enough to code from.")
    members: SkipJsonSchema[list[Member]] = []
    blend_of: SkipJsonSchema[list[int]] = []


class Code(Record):
    script: Text = Field(description="The whole Python module, with no Markdown fence.")


class Critique(Record):
    assessment: Text = Field(description="Whether the result makes biological sense, briefly.")
    suggestions: list[str] = Field(description="Up to four changes that this table allows.")
    papers: list[str] = Field(description="The listed papers that the critique rests on, if any.")
    features: SkipJsonSchema[list[Call]] = []


class Recommendation(Record):
    reasons: Text = Field(description="Why, for a plant scientist, in a few sentences.")
    iteration: int


class Link(Record):
    cause: str
    effect: str


class PaperNotes(Record):
    summary: Text = Field(description="What the paper found, in up to three sentences.")
    variables: list[str] = Field(description="Up to twelve things that it measured.")
    links: list[Link] = Field(description="Up to ten causal links that it supports.")


class Iteration(Record):
    number: int
    proposal: Proposal | None = None
    candidate: Candidate | None = None
    trial: Trial
    critique: Critique | None = None
    repairs: int = 0
    remarks: list[str] = []
    """What went wrong on the way, such as a role that gave no usable reply."""
    spent: float = 0
    """The study's seconds, up to this iteration's end."""


class Estimate(Record):
    """A holdout score with its 95% bootstrap interval. None where it is undefined."""

    score: float | None
    low: float | None
    high: float | None


class Comparison(Record):
    name: str
    estimate: Estimate
    advantage: Estimate
    """By how much the recommended model is better, on the same resamples."""

    @property
    def beaten(self) -> bool:
        return (self.advantage.low or 0) > 0


class NewCases(Record):
    """How well cases were foreseen among units that were not cases already."""

    among: str
    units: int
    cases: int
    auc: Estimate


class Assessment(Record):
    """The one look at the holdout."""

    rows: int
    resampled: str
    estimate: Estimate
    signal: bool
    baselines: list[Comparison]
    other_metrics: dict[str, float | None]
    new_cases: list[NewCases]
    importances: dict[str, float]
    predictions: str


class YearScore(Record):
    period: str
    rows: int
    score: float | None
    use: str


class Usage(Record):
    calls: int = 0
    tokens: int = 0
    cost: float | None = 0
    """In US dollars. None if a model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Usage(calls=self.calls + other.calls, tokens=self.tokens + other.tokens, cost=cost)


class Exchange(Record):
    """One call to a language model. The prompt and the reply are digests of stored text."""

    role: str
    model: str
    prompt_version: str
    prompt: str
    reply: str
    node: str
    usage: Usage
