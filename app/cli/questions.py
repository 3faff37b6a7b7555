"""The command that answers questions about an experiment."""

from typing import Annotated

from typer import Argument, Option

from phytoflow import api
from phytoflow.api.terminal import print_facts
from phytoflow.cli.options import AsJson, Llm, Out, print_json


def ask(
    question: Annotated[str, Argument(metavar="QUESTION", help="Or a follow-up to the last one.")],
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="By default, the one last asked about or run.")
    ] = None,
    out: Out = None,
    conversation: Annotated[
        str | None, Option(metavar="NAME", help="Keeps a line of follow-ups apart from others.")
    ] = None,
    llm: Llm = None,
    as_json: AsJson = False,
) -> None:
    """Ask about an experiment in plain words."""
    answer = api.ask(
        question, experiment=experiment, out=out, conversation=conversation, llm=llm, quiet=as_json
    )
    if as_json:
        print_json(answer.as_json())
    else:
        print_facts(answer.facts)
