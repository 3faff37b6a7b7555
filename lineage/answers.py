"""Run a typed query."""

from dataclasses import dataclass
from typing import Any

from phytoflow.lineage import queries, wording
from phytoflow.lineage.wording import Facts
from phytoflow.store.errors import UnclearError
from phytoflow.store.lineage_queries import Query


@dataclass(frozen=True)
class Answer:
    query: Query
    result: Any
    """What the function that the query's action names has returned."""
    facts: Facts
    """The same in words."""

    @property
    def lines(self) -> list[str]:
        return [f"{topic} {text}".strip() for topic, text in self.facts]


def answer(query: Query) -> Answer:
    subject = query.subject or ("latest" if query.action == "show" else "")
    filters = query.model_dump(include={"experiment", "flow", "status", "since", "limit"})
    match query.action:
        case "runs":
            return Answer(query, listed := queries.runs(**filters), wording.runs(listed))
        case "show":
            return Answer(query, details := queries.show(subject), wording.run(details))
        case "upstream" | "downstream":
            origins = getattr(queries, query.action)(subject)
            if not query.kind:
                return Answer(query, origins, wording.tree(origins, query.action))
            origins = [each for each in origins if each.node.kind == query.kind]
            return Answer(query, origins, wording.nodes(origins, query.kind))
        case "impact":
            return Answer(query, impact := queries.impact(subject), wording.impact(impact))
        case "diff":
            diff = queries.diff(query.subject or "previous", query.other or "latest")
            return Answer(query, diff, wording.diff(diff))
        case "cost":
            costs = queries.cost(query.subject, **filters)
            return Answer(query, costs, wording.costs(costs))
        case "verify":
            checked = queries.verify(query.subject)
            return Answer(query, checked, wording.verification(checked))
    raise UnclearError(query.ask_back or "Say it another way.")
