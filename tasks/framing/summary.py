"""A problem in words, for the terminal, the report and the prompts."""

from phytoflow.store.errors import some
from phytoflow.store.problems import Problem
from phytoflow.tasks.framing.wide import PERIOD, UNIT

SPLITS = {
    "time": "By time",
    "spatial": "By spatial block",
    "group": "By group",
    "random": "At random",
}


def class_names(problem: Problem) -> list[str]:
    if problem.outcome.presence:
        return ["0", "above 0"]
    return [each if isinstance(each, str) else f"{each:g}" for each in problem.outcome.classes]


def summarise(problem: Problem) -> list[tuple[str, str]]:
    outcome, roles, names = problem.outcome, problem.roles, class_names(problem)
    if outcome.yes_no:
        kind = f"yes or no, where the case is {names[1]}"
    else:
        kind = (
            "a number"
            if outcome.kind == "number"
            else f"one of {len(names)} classes ({some(names)})"
        )
    said = {PERIOD: "the period in each column's name", UNIT: "the table's row"}
    columns = {
        "time": roles.occasion,
        "unit": roles.unit,
        "place": roles.place,
        "site": roles.site,
    }
    played = (
        f"{role}: {' + '.join(said.get(name, name) for name in own)}"
        for role, own in columns.items()
        if own
    )
    lines = [
        ("Target", f"{problem.column}, {kind}; scored by {outcome.metric}"),
        ("Split", f"{SPLITS[problem.validation.split]}, since {problem.validation.reason}"),
        ("Columns", "; ".join(played)),
        *(
            ("Series", f"{name}: {len(each.columns)} columns ({each.kind})")
            for name, each in problem.series.items()
        ),
    ]
    if problem.wide:
        earlier = [name for name in problem.wide if name not in (problem.column, *problem.withheld)]
        lines.append(
            (
                "History",
                f"{some(earlier[::-1], 4)}. {problem.target} stands for any period's column",
            )
        )
    if problem.miss_cost:
        lines.append(
            (
                "Threshold",
                f"{problem.threshold:.3g}, since a miss costs {problem.miss_cost:g} false alarms",
            )
        )
    return [line for line in lines if line[1]] + [("Note", note) for note in problem.notes]
