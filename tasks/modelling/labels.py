"""Features as people count them: the 2,000 bands of a spectrum are one."""

from collections.abc import Iterable

from phytoflow.store.problems import Problem


def by_label(columns: Iterable[str], problem: Problem) -> dict[str, list[str]]:
    """A series stands for its columns, and `name` for the likes of `name[3]`."""
    series = {column: name for name, each in problem.series.items() for column in each.columns}
    grouped: dict[str, list[str]] = {}
    raw = set(problem.predictors)
    for column in columns:
        derived = column.endswith("]") and column not in raw
        label = column.rpartition("[")[0] if derived else series.get(column, column)
        grouped.setdefault(label, []).append(column)
    return grouped


def is_raw(label: str, problem: Problem) -> bool:
    return label in problem.series or label in problem.predictors
