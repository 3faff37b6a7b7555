"""Fill in the files in prompts/. Each takes `compact`, and says less as that rises."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, meta

from phytoflow.store.problems import Problem
from phytoflow.tasks.evaluation import metrics
from phytoflow.tasks.framing.summary import class_names, summarise
from phytoflow.tasks.modelling import toolkit
from phytoflow.tasks.modelling.models import MODELS

MOST_COMPACT = 3
OFFERED = ("linear", "kernel", "pls", "forest", "boosting", "network")


def _documented(function: Callable[..., Any], skip: int = 0) -> dict[str, str]:
    """The API notes come from the code, so they cannot go stale."""
    listed = list(inspect.signature(function).parameters.values())[skip:]
    arguments = ", ".join(str(each.replace(annotation=each.empty)) for each in listed)
    notes = " ".join(str(inspect.getdoc(function)).split())
    return {"name": function.__name__, "arguments": arguments, "notes": notes}


def _feature_functions(problem: Problem) -> list[dict[str, str]]:
    """Only those that this table allows."""
    roles, kinds = problem.roles, {each.kind for each in problem.series.values()}
    needs = {
        "calendar": roles.period,
        "coordinates": roles.place,
        "curves": "curve" in kinds,
        "growth": roles.unit,
        "history": roles.unit,
        "nearby": roles.place and problem.validation.split != "time",
        "nearest_case": roles.place and len(problem.outcome.classes) == 2,
        "neighbours": roles.place and problem.validation.history,
        "spectra": "spectrum" in kinds,
    }
    names = [name for name in toolkit.__all__ if name != "fit" and needs.get(name, True)]
    return [_documented(getattr(toolkit, name)) for name in names]


_loader = PackageLoader("phytoflow.agents", "prompts")
_templates = Environment(
    loader=_loader,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["score"] = lambda value: "undefined" if value is None else f"{value:.4f}"
_templates.globals |= {
    "summarise": summarise,
    "class_names": class_names,
    "direction": metrics.direction,
    "feature_functions": _feature_functions,
    "fit_function": _documented(toolkit.fit),
    "models": [_documented(MODELS[name], skip=1) for name in OFFERED],
}


def render(prompt: str, **values: object) -> str:
    return _templates.get_template(f"{prompt}.md").render(**values).strip()


@cache
def source_of(prompt: str) -> str:
    """A role's template with the system prompt and all that it includes: one version of it."""
    files, sources = ["system.md", f"{prompt}.md"], []
    for file in files:
        source = _loader.get_source(_templates, file)[0]
        sources.append(f"{{# {file} #}}\n{source}")
        included = meta.find_referenced_templates(_templates.parse(source))
        files += [name for name in included if name and name not in files]
    return "\n".join(sources)
