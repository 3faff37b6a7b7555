"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from phytoflow.store.errors import InputError

AsJson = Annotated[bool, Option("--json", help="Print JSON, with nothing left out.")]
Llm = Annotated[
    str | None, Option(metavar="MODEL", help="A LiteLLM model. By default, the built-in backend.")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder for the results.")]
DateOrder = Annotated[
    str | None, Option(metavar="dmy|mdy|ymd", help="How to read a date like 01/02/2024.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what was understood, and stop.")]


def by_role(pairs: list[str] | None, option: str, example: str) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(option, f"'{pair}' has no '='", f"Write it like {example}")
    split = (pair.partition("=") for pair in pairs or [])
    return {role.strip().lower(): name for role, _, name in split}


def print_json(value: object) -> None:
    from pydantic_core import to_json

    print(to_json(value, indent=2, inf_nan_mode="null", ensure_ascii=True).decode())
