"""The built-in domain scientist: reads a result, names what is missing, and cites papers."""

import re
from collections.abc import Iterator

from phytoflow.agents.builtin.domain import SPREAD, Idea, ideas
from phytoflow.agents.builtin.librarian import terms
from phytoflow.agents.builtin.moves import MATTERS
from phytoflow.agents.memory import ScientistView
from phytoflow.store.errors import some
from phytoflow.store.studies import Critique
from phytoflow.tasks.evaluation.metrics import direction
from phytoflow.tasks.framing.question import clauses, says
from phytoflow.tasks.framing.words import DISEASE

MIN_SHARED_TERMS = 3
MAX_CITED = 2


def _observations(view: ScientistView) -> Iterator[str]:
    problem, trial = view.brief.problem, view.trial
    sign = direction(problem.outcome.metric)
    scored = {
        name: each.score for name, each in view.brief.baselines.items() if each.score is not None
    }
    if scored and trial.score is not None:
        name = max(scored, key=lambda name: sign * scored[name])
        gain = sign * (trial.score - scored[name])
        verdict = (
            "beats"
            if gain > trial.noise
            else "is no better than"
            if gain > -trial.noise
            else "falls short of"
        )
        yield (
            f"It {verdict} the best simple rule, {name} ({trial.score:.3f} against "
            f"{scored[name]:.3f})."
        )
    if telling := [label for label, share in trial.importances.items() if share > MATTERS]:
        yield f"It leans on {some(telling, 3)}."
    if trial.missed is not None and trial.false_alarms is not None:
        cost = problem.miss_cost or 1
        worse = "misses" if cost * trial.missed > trial.false_alarms else "false alarms"
        weighed = (
            f"with a miss at {cost:g} false alarms" if problem.miss_cost else "counted as equals"
        )
        yield (
            f"It misses {trial.missed} cases and raises {trial.false_alarms} false alarms; "
            f"{weighed}, the {worse} cost more."
        )


def _support(view: ScientistView, relevant: list[Idea]) -> dict[str, str]:
    """What each paper says, for those that share the subject and speak of a feature in play."""
    question = view.brief.problem.question
    in_play = terms(" ".join([clauses(question)[1], *list(view.trial.importances)[:5]]))
    topics = (
        "|".join([*(idea.topic for idea in relevant), *(rf"\b{term}\b" for term in in_play)])
        or "(?!)"
    )
    subject = set(terms(question))
    found = []
    for paper, notes in view.papers.items():
        own = list(dict.fromkeys(terms(" ".join(notes.variables))))
        topical = [term for term in own if re.search(topics, term)]
        shared = len(subject.intersection(own).union(topical))
        # How one disease spreads says something of another, whatever the crop.
        spreads = (
            says(question, DISEASE)
            and "disease" in own
            and sum(says(term, SPREAD) for term in topical) > 1
        )
        if spreads or (topical and subject.intersection(own) and shared >= MIN_SHARED_TERMS):
            claims = (f"links “{link.cause}” to “{link.effect}”" for link in notes.links)
            on_topic = next((claim for claim in claims if says(claim, topics)), None)
            found.append((-shared, paper, on_topic or f"dwells on the terms {some(topical[:3])}"))
    return {paper: claim for _, paper, claim in sorted(found)[:MAX_CITED]}


def critique(view: ScientistView) -> Critique:
    relevant, features = list(ideas(view.brief)), view.trial.features
    missing = [idea for idea in relevant if not any(idea.shows_as in label for label in features)]
    suggestions = [idea.why for idea in missing]
    idle = [label for label in features if view.trial.importances.get(label, 1) <= MATTERS]
    if len(idle) > len(features) / 4:
        suggestions.append(f"Drop what does no work: {some(idle, 3)}.")
    support = _support(view, relevant)
    cited = (f"{paper} {claim}." for paper, claim in support.items())
    return Critique(
        assessment=" ".join([*_observations(view), *cited])
        or "Its score is undefined on these folds.",
        suggestions=suggestions,
        papers=list(support),
        features=[idea.call for idea in missing],
    )
