"""How a stage becomes a Prefect task."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from phytoflow.lineage.steps import Stage

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def stage_task(
    stage: Stage,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Results are cached in the catalog, by image, so Prefect neither caches nor stores them."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        as_task: Any = task(
            name=stage.name, version=str(stage.version), cache_policy=NO_CACHE, persist_result=False
        )(function)

        @wraps(function)
        def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            # Unquoted, Prefect would walk through every photo's record in search of futures.
            result: Result = as_task(*map(quote, args), **kwargs)
            return result

        return call

    return decorate
