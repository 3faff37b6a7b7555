"""The commands that read, check and export the record."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

import phytoflow
from phytoflow.api.terminal import print_facts, progress_bars
from phytoflow.cli.options import AsJson, Llm, print_json
from phytoflow.store.artifacts import require_writable, write_atomically
from phytoflow.store.errors import InputError, counted

if TYPE_CHECKING:
    from phytoflow.lineage.answers import Answer

app = Typer(help="Show where results came from.", no_args_is_help=True, rich_markup_mode=None)
_WHAT = "A file, an image, mask:IMAGE, a lineage_id, a model, a prompt or a run."
What = Annotated[str, Argument(metavar="WHAT", help=_WHAT)]
Anything = Annotated[
    str | None, Argument(metavar="[WHAT]", help=f"{_WHAT} By default, everything.")
]
Run = Annotated[str, Argument(metavar="RUN", help="An id, 'latest', 'previous', or a result file.")]
Kind = Annotated[str | None, Option(metavar="model|image|…", help="List only these.")]
Graph = Annotated[Path | None, Option(metavar="FILE.svg", help="Also draw it.")]
Experiment = Annotated[str | None, Option(metavar="NAME", help="Only this experiment's runs.")]
Flow = Annotated[str | None, Option(metavar="run|discover|…", help="Only this flow's runs.")]
Status = Annotated[str | None, Option(metavar="completed|failed|…", help="Only such runs.")]
Since = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="From this day on, in UTC.")]
Limit = Annotated[int | None, Option(metavar="N", help="Only the latest N.")]


def _answer(action: str, since: datetime | None = None, **fields: Any) -> "Answer":
    from phytoflow.lineage.answers import answer
    from phytoflow.store.lineage_queries import Query

    return answer(Query.of(action=action, since=since and since.date(), **fields))


def _print(found: "Answer", as_json: bool) -> None:
    if as_json:
        print_json(found.result)
    else:
        print_facts(found.facts)


def _walk(
    direction: str, reference: str, kind: str | None, graph: Path | None, as_json: bool
) -> None:
    if graph and graph.suffix.lower() != ".svg":
        raise InputError(graph, "graphs are drawn as SVG", "Give a name that ends in .svg")
    _print(_answer(direction, subject=reference, kind=kind), as_json)
    if graph:
        origins = getattr(phytoflow.lineage, direction)(reference)
        require_writable(graph.parent)
        write_atomically(graph, phytoflow.lineage.draw(origins))


@app.command()
def runs(
    experiment: Experiment = None,
    flow: Flow = None,
    status: Status = None,
    since: Since = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List the runs, the latest first."""
    _print(
        _answer("runs", since, experiment=experiment, flow=flow, status=status, limit=limit),
        as_json,
    )


@app.command()
def show(run: Run = "latest", as_json: AsJson = False) -> None:
    """Show a run's parameters, metrics, inputs, results and steps."""
    found = _answer("show", subject=run)
    if as_json:
        print_json(vars(found.result) | {"events": phytoflow.lineage.events(found.result.run.id)})
    else:
        print_facts(found.facts)


@app.command()
def upstream(
    reference: What, kind: Kind = None, graph: Graph = None, as_json: AsJson = False
) -> None:
    """Trace something back to its images, models, prompts, parameters and code."""
    _walk("upstream", reference, kind, graph, as_json)


@app.command()
def downstream(
    reference: What, kind: Kind = None, graph: Graph = None, as_json: AsJson = False
) -> None:
    """Show all that was made from something."""
    _walk("downstream", reference, kind, graph, as_json)


@app.command()
def impact(reference: What, as_json: AsJson = False) -> None:
    """List the plants, files, models and runs that are affected if something was bad."""
    _print(_answer("impact", subject=reference), as_json)


@app.command()
def diff(first: Run = "previous", second: Run = "latest", as_json: AsJson = False) -> None:
    """Show what differs between two runs."""
    _print(_answer("diff", subject=first, other=second), as_json)


@app.command()
def cost(
    reference: Anything = None,
    experiment: Experiment = None,
    flow: Flow = None,
    status: Status = None,
    since: Since = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Show time, CPU, tokens and money by stage."""
    filters = {"experiment": experiment, "flow": flow, "status": status, "limit": limit}
    _print(_answer("cost", since, subject=reference, **filters), as_json)


@app.command()
def ask(
    question: Annotated[str, Argument(metavar="QUESTION")], llm: Llm = None, as_json: AsJson = False
) -> None:
    """Ask about the record in plain words."""
    found = phytoflow.lineage.ask(question, llm=llm, quiet=as_json)
    if as_json:
        print_json({"query": found.query, "result": found.result})
    else:
        print_facts(found.facts[:1])
        print_facts(found.facts[1:])
    raise Exit(1 if found.query.action == "verify" and not found.result.ok else 0)


@app.command()
def verify(reference: Anything = None, as_json: AsJson = False) -> None:
    """Hash again every file behind a result. Exits with 1 if any was changed or lost."""
    with progress_bars(quiet=as_json):
        found = _answer("verify", subject=reference)
    _print(found, as_json)
    raise Exit(0 if found.result.ok else 1)


@app.command()
def replay(
    run: Run,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the recomputed files.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute a result again, with no language model. Exits with 1 if it differs."""
    found = phytoflow.lineage.replay(run, out=out, quiet=as_json)
    if as_json:
        print_json({"same": found.same} | vars(found))
    else:
        print_facts(found.facts)
    raise Exit(0 if found.same else 1)


@app.command()
def export(
    reference: Anything = None,
    out: Annotated[
        Path | None, Option(metavar="PATH", help="For a crate, a folder or a .zip.")
    ] = None,
    format: Annotated[
        str, Option(metavar="ro-crate|openlineage|corpus", help="A crate also holds the other two.")
    ] = "ro-crate",
    images: Annotated[bool, Option("--images", help="Put the raw images in the crate.")] = False,
) -> None:
    """Write an RO-Crate, OpenLineage events, or prompts, replies and outcomes."""
    done = phytoflow.lineage.export(reference, out=out, format=format.lower(), images=images)
    holds = (
        f"{counted(done.events, 'event')} and {counted(done.examples, 'call')} to a language model"
    )
    print_facts([("Written", done.path), ("Holds", holds)])


@app.command()
def send() -> None:
    """Send the events that wait for the OpenLineage endpoint. Exits with 1 if any is left."""
    done = phytoflow.lineage.send()
    left = counted(done.waiting, "event") + (f": {done.problem}" if done.problem else "")
    print_facts([("Sent", counted(done.sent, "event")), ("Waiting", left)])
    raise Exit(1 if done.waiting else 0)
