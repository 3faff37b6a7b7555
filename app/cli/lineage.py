"""The commands that read the record."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import phytoflow
from phytoflow.api.terminal import console, print_facts, printable

if TYPE_CHECKING:
    from phytoflow.lineage.queries import Origin

app = Typer(help="Show where results came from.", no_args_is_help=True, rich_markup_mode=None)
AsJson = Annotated[bool, Option("--json", help="Print JSON, with nothing left out.")]
MAX_INPUTS_OF_A_KIND = 3


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def _settings(values: Mapping[str, object]) -> str:
    given = {name: value for name, value in values.items() if value not in (None, {})}
    return ", ".join(f"{name}={value}" for name, value in given.items())


@app.command()
def runs(as_json: AsJson = False) -> None:
    """List the runs, the latest first."""
    listed = phytoflow.lineage.runs()
    if as_json:
        _print_json([asdict(run) for run in listed])
    elif listed:
        print_facts(
            (
                run.id,
                f"{run.started:%Y-%m-%d %H:%M} UTC  {run.flow:8} {run.status:11} {run.experiment}",
            )
            for run in listed
        )
    else:
        console().print("There are no runs in this workspace yet.")


@app.command()
def show(run_id: Annotated[str, Argument(metavar="RUN")], as_json: AsJson = False) -> None:
    """Show a run's parameters, metrics and steps."""
    details = phytoflow.lineage.show(run_id)
    run = details.run
    if as_json:
        _print_json(asdict(details) | {"events": phytoflow.lineage.events(run.id)})
        return
    print_facts(
        [
            ("Run", f"{run.id}: {run.flow}, {run.status}"),
            ("Experiment", run.experiment),
            ("Started", f"{run.started:%Y-%m-%d %H:%M:%S} UTC"),
            ("Code", run.code_version),
            ("MLflow run", run.mlflow_run_id),
            ("Parameters", _settings(run.parameters)),
            ("Metrics", _settings({name: round(value, 2) for name, value in run.metrics.items()})),
            *(
                ("Step", f"{step.id}  {step.stage:12} {step.status} in {step.seconds:.2f} s")
                for step in details.steps
            ),
        ]
    )


def _tree(
    origins: "Mapping[str, Origin]", node_id: str, seen: set[str], indent: str = ""
) -> Iterator[str]:
    origin = origins[node_id]
    node, step = origin.node, origin.step
    yield f"{indent}{node.kind} {node.name}" + ("  (as above)" if node_id in seen else "")
    if node_id in seen:
        return
    seen.add(node_id)
    facts = {
        "id": node.id != node.sha256 and node.id,
        "sha256": node.sha256,
        "details": _settings(node.details),
    }
    if step:
        facts["made by"] = f"{step.stage} v{step.stage_version} in run {step.run_id}"
        facts["with"] = _settings(step.parameters)
        facts["code"] = origin.code_version
    yield from (f"{indent}│ {topic:8}{text}" for topic, text in facts.items() if text)
    for kind in sorted({origins[source].node.kind for source in origin.inputs}):
        alike = [source for source in origin.inputs if origins[source].node.kind == kind]
        for source in alike[:MAX_INPUTS_OF_A_KIND]:
            yield from _tree(origins, source, seen, indent + "    ")
        if len(alike) > MAX_INPUTS_OF_A_KIND:
            yield f"{indent}    and {len(alike) - MAX_INPUTS_OF_A_KIND} more; --json lists them"


@app.command()
def upstream(
    reference: Annotated[
        str,
        Argument(metavar="WHAT", help="A lineage_id, an image, or a file that phytoflow wrote."),
    ],
    as_json: AsJson = False,
) -> None:
    """Trace a result back to its mask, model, parameters, code and image."""
    origins = phytoflow.lineage.upstream(reference)
    if as_json:
        _print_json([asdict(origin) for origin in origins])
        return
    by_id = {origin.node.id: origin for origin in origins}
    console().print(printable("\n".join(_tree(by_id, origins[0].node.id, set()))))
