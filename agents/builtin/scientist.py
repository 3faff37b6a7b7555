"""The built-in domain scientist: reads a result, names what is missing, and cites papers."""

import re
from collections.abc import Iterator

from phytoflow.agents.builtin.domain import Idea, ideas
from phytoflow.agents.builtin.librarian import terms
from phytoflow.agents.builtin.moves import MATTERS
from phytoflow.agents.memory import ScientistView
from phytoflow.store.errors import some
from phytoflow.store.studies import Critique, Link
from phytoflow.tasks.evaluation.metrics import direction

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


def _support(view: ScientistView, relevant: list[Idea]) -> dict[str, Link]:
    """A paper must share the question's subject, and say something of a feature in play."""
    problem = view.brief.problem
    leading = [term for label in list(view.trial.importances)[:5] for term in terms(label)]
    topics = "|".join([*(idea.topic for idea in relevant), *map(re.escape, leading)]) or "(?!)"
    subject = set(terms(" ".join([problem.question, *view.brief.profile.columns])))
    found = []
    for paper, notes in view.papers.items():
        own = set(terms(" ".join(notes.variables)))
        shared = sum(term in subject or bool(re.search(topics, term)) for term in own)
        links = [
            (len(set(re.findall(topics, f"{link.cause} {link.effect}".lower()))), link)
            for link in notes.links
        ]
        if shared >= MIN_SHARED_TERMS and own & subject and any(count for count, _ in links):
            found.append((shared, paper, max(links, key=lambda pair: pair[0])[1]))
    return {paper: link for _, paper, link in sorted(found, key=lambda each: -each[0])[:MAX_CITED]}


def critique(view: ScientistView) -> Critique:
    relevant, features = list(ideas(view.brief)), view.trial.features
    missing = [idea for idea in relevant if not any(idea.shows_as in label for label in features)]
    suggestions = [idea.why for idea in missing]
    idle = [label for label in features if view.trial.importances.get(label, 1) <= MATTERS]
    if len(idle) > len(features) / 4:
        suggestions.append(f"Drop what does no work: {some(idle, 3)}.")
    support = _support(view, relevant)
    cited = (f"{paper} links “{link.cause}” to “{link.effect}”." for paper, link in support.items())
    return Critique(
        assessment=" ".join([*_observations(view), *cited])
        or "Its score is undefined on these folds.",
        suggestions=suggestions,
        papers=list(support),
        features=[idea.call for idea in missing],
    )
