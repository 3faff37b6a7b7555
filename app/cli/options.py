"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from phytoflow.store.errors import InputError

Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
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
