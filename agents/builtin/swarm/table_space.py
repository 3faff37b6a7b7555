"""The models and features of a table, as parameters that a swarm can search."""

from typing import Any

from phytoflow.agents.builtin.domain import call, ideas
from phytoflow.agents.builtin.moves import SPECTRAL_METHODS, plain_features
from phytoflow.agents.memory import Brief
from phytoflow.store.spaces import Parameter, Space, Value
from phytoflow.store.studies import Call, Member

NONE = "none"
SETTINGS: dict[str, dict[str, dict[str, Any]]] = {
    "boosting": {
        "leaves": {"start": 12, "low": 3, "high": 48, "log": True},
        "rate": {"start": 0.04, "low": 0.01, "high": 0.15, "log": True},
        "extra_trees": {"start": False, "choices": [False, True]},
    },
    "forest": {
        "leaf": {"start": 3, "low": 1, "high": 20, "log": True},
        "share": {"start": 0.5, "low": 0.15, "high": 1.0},
    },
    "kernel": {
        "width": {"start": 1.0, "low": 0.25, "high": 8.0, "log": True},
        "rough": {"start": False, "choices": [False, True]},
        "focused": {"start": False, "choices": [False, True]},
    },
    "linear": {
        "penalty": {"start": 1.0, "low": 0.1, "high": 50.0, "log": True},
        "logs": {"start": False, "choices": [False, True]},
    },
    "network": {"penalty": {"start": 1.0, "low": 0.2, "high": 10.0, "log": True}},
    "pls": {"components": {"start": 25, "low": 3, "high": 40, "log": True}},
}


class TableSpace:
    def __init__(self, brief: Brief) -> None:
        self._brief, problem = brief, brief.problem
        self._spectra = [name for name, each in problem.series.items() if each.kind == "spectrum"]
        self._ideas = {
            f"feature {number}: {idea.call.name}": idea.call
            for number, idea in enumerate(ideas(brief), 1)
            if idea.call.name != "spectra"
        }

    @property
    def space(self) -> Space:
        problem, models = (
            self._brief.problem,
            [each for each in SETTINGS if each != "pls" or self._brief.problem.series],
        )

        def choice(axis: str, *choices: Value) -> Parameter:
            return Parameter(start=choices[0], choices=list(choices), axis=axis)

        space = {name: choice("features", False, True) for name in self._ideas}
        if self._spectra:
            space["spectrum"] = choice("features", *SPECTRAL_METHODS)
        if len(problem.predictors) > 100:
            space["strongest columns"] = choice("features", "all", 200, 50)
        space["model"] = choice("model", "linear", *(each for each in models if each != "linear"))
        space["blended with"] = choice("model", NONE, *models)
        for model in models:
            used: dict[str, list[Value]] = {"model": [model], "blended with": [model]}
            for name, declared in SETTINGS[model].items():
                space[f"{model} {name}"] = Parameter(axis="settings", only_with=used, **declared)
        if len(problem.outcome.formulations) > 1:
            space["formulation"] = choice("model", *problem.outcome.formulations)
        if problem.outcome.kind == "number" and self._brief.profile.skewed:
            space["log"] = choice("features", False, True)
        if problem.outcome.kind == "number" and problem.validation.split == "time":
            space["relative"] = choice("features", NONE, "mean", "last")
        return space

    def _features(self, values: dict[str, Value]) -> list[Call]:
        columns, *past = plain_features(self._brief)
        if self._spectra:
            columns = call("columns", without=[*columns.options.get("without", []), *self._spectra])
        bands = [call("spectra", series=name, method=values["spectrum"]) for name in self._spectra]
        return [
            columns,
            *past,
            *bands,
            *(each for name, each in self._ideas.items() if values[name]),
        ]

    def members(self, values: dict[str, Value]) -> list[Member]:
        models = list(
            dict.fromkeys(
                str(values[key]) for key in ("model", "blended with") if values[key] != NONE
            )
        )
        shared = {
            option: value
            for name, option in (
                ("log", "log"),
                ("relative", "relative"),
                ("strongest columns", "top"),
            )
            if (value := values.get(name)) not in (None, False, NONE, "all")
        }
        return [
            Member.model_validate(
                {
                    "features": self._features(values),
                    "model": model,
                    "formulation": values.get(
                        "formulation", self._brief.problem.outcome.formulations[0]
                    ),
                    "settings": shared
                    | {name: values[f"{model} {name}"] for name in SETTINGS[model]},
                    "weight": 1 / len(models),
                }
            )
            for model in models
        ]
