"""The built-in policy's candidates: toolkit calls, which can be run or written out as a script."""

from collections.abc import MutableMapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from phytoflow.store.arrays import Floats
from phytoflow.store.studies import Call, Candidate, Member
from phytoflow.tasks.modelling import toolkit
from phytoflow.tasks.modelling.data import Data

SCRIPT = """\
from phytoflow.tasks.modelling import toolkit


def features(data):
    return toolkit.combine(
{calls}
    )


def predict(data, train, test):
    return (
{fits}
    )
"""


def _calls(members: Sequence[Member]) -> dict[str, Call]:
    return {call.model_dump_json(): call for member in members for call in member.features}


def _options(member: Member) -> dict[str, Any]:
    return {"formulation": member.formulation, **member.settings} | (
        {} if member.use is None else {"use": member.use}
    )


def features(
    members: Sequence[Member], data: Data, made: MutableMapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """`made` keeps the frames of this `data` for the next candidate."""
    for key, call in _calls(members).items():
        if key not in made:
            made[key] = getattr(toolkit, call.name)(data, **call.options)
    return toolkit.combine(*(made[key] for key in _calls(members)))


def predict(
    members: Sequence[Member], data: Data, train: pd.DataFrame, test: pd.DataFrame
) -> Floats:
    return np.asarray(
        sum(
            each.weight * toolkit.fit(data, train, test, each.model, **_options(each))
            for each in members
        )
    )


def _arguments(*positional: str, **options: Any) -> str:
    return ", ".join([*positional, *(f"{name}={value!r}" for name, value in options.items())])


def as_candidate(members: Sequence[Member], blend_of: Sequence[int] = ()) -> Candidate:
    calls = (
        f"        toolkit.{call.name}({_arguments('data', **call.options)}),"
        for call in _calls(members).values()
    )
    fits = (
        ("" if each.weight == 1 else f"{each.weight!r} * ")
        + f"toolkit.fit({_arguments('data', 'train', 'test', repr(each.model), **_options(each))})"
        for each in members
    )
    script = SCRIPT.format(calls="\n".join(calls), fits="        " + "\n        + ".join(fits))
    return Candidate(
        script=script,
        formulation=members[0].formulation,
        members=list(members),
        blend_of=list(blend_of),
    )
