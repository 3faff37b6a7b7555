"""The commands in which agents search, and the one that applies what they found."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from phytoflow import api
from phytoflow.api.terminal import console, print_facts
from phytoflow.cli.options import DateOrder, DryRun, Llm, Out, by_role

Table = Annotated[Path, Argument(metavar="TABLE", help="CSV, xlsx or Parquet.")]
NoSandbox = Annotated[bool, Option("--no-sandbox", help="Run a language model's code unconfined.")]


def _text(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description)


Seconds = Annotated[float | None, _text("SECONDS", "A limit on the search.")]
Tokens = Annotated[int | None, _text("N", "End the search at this many tokens.")]
Dollars = Annotated[float | None, _text("USD", "End the search at this cost.")]
Analysts = Annotated[int, _text("N", "In a swarm; also the most teams.")]
Experimenters = Annotated[int, _text("N", "In a swarm; the most runs at once.")]
Seed = Annotated[int, _text("N", "Another seed makes an independent study.")]


def discover(
    table: Table,
    question: Annotated[str, Argument(metavar="QUESTION", help="What to predict, in plain words.")],
    out: Out = None,
    target: Annotated[
        str | None, _text("COL", "The column to predict, if the question leaves doubt.")
    ] = None,
    metric: Annotated[
        str | None, _text("M", "r2, rmse, mae, pearson_r, auc, accuracy or f1.")
    ] = None,
    split: Annotated[str | None, _text("S", "random, spatial, time[:COL] or group[:COL].")] = None,
    column: Annotated[
        list[str] | None, _text("ROLE=COL", "time, unit, x, y or site. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, _text("COL", "Use a column that would be withheld. Repeatable.")
    ] = None,
    withhold: Annotated[list[str] | None, _text("COL", "Never use a column. Repeatable.")] = None,
    date_order: DateOrder = None,
    miss_cost: Annotated[
        float | None, _text("X", "How many false alarms one missed case is worth.")
    ] = None,
    tests: Annotated[int | None, _text("N", "The sampling plan's budget.")] = None,
    papers: Annotated[
        Path | None, _text("DIR", "PDF, Markdown or text for the domain scientist.")
    ] = None,
    experiment: Annotated[str | None, _text("NAME", "By default, the table's name.")] = None,
    strategy: Annotated[str, _text("team|swarm", "How the agents are organised.")] = "team",
    engine: Annotated[str, _text("default|auto-sklearn", "What fits the models.")] = "default",
    iterations: Annotated[int, _text("N", "The most candidates to try.")] = 20,
    time: Seconds = None,
    max_tokens: Tokens = None,
    max_cost: Dollars = None,
    analysts: Analysts = 3,
    experimenters: Experimenters = 6,
    llm: Llm = None,
    role_llm: Annotated[
        list[str] | None, _text("ROLE=MODEL", "Another model for a role. Repeatable.")
    ] = None,
    no_scientist: Annotated[
        bool, Option("--no-scientist", help="Leave out the critiques.")
    ] = False,
    memory: Annotated[
        str, _text("full|last|leaderboard", "The history that the analyst sees.")
    ] = "full",
    no_sandbox: NoSandbox = False,
    seed: Seed = 0,
    dry_run: DryRun = False,
) -> None:
    """Find and score a model for a question about a table."""
    options: dict[str, Any] = {
        "out": out,
        "target": target,
        "metric": metric and metric.lower(),
        "split": split,
        "columns": by_role(column, "--column", "time=year"),
        "keep": keep or [],
        "withhold": withhold or [],
        "date_order": date_order,
        "miss_cost": miss_cost,
        "tests": tests,
        "papers": papers,
        "experiment": experiment,
        "strategy": strategy,
        "engine": engine,
        "iterations": iterations,
        "time": time,
        "max_tokens": max_tokens,
        "max_cost": max_cost,
        "analysts": analysts,
        "experimenters": experimenters,
        "llm": llm,
        "role_llms": by_role(role_llm, "--role-llm", "engineer=openai/gpt-4.1"),
        "scientist": not no_scientist,
        "memory": memory,
        "sandbox": not no_sandbox,
        "seed": seed,
    }
    if dry_run:
        api.frame(table, question, **options)
    else:
        result = api.discover(table, question, **options)
        console().print()
        print_facts(result.facts)


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="NAME or NAME/VERSION, from discover.")],
    table: Table,
    out: Out = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Predict a new table with a model that discover registered."""
    print_facts(api.predict(model, table, out=out, sandbox=not no_sandbox).facts)


def optimize(
    task: Annotated[Path, Argument(metavar="TASK_DIR", help="A folder with a task.toml.")],
    out: Out = None,
    experiments: Annotated[int | None, _text("N", "The most runs. By default, the task's.")] = None,
    time: Seconds = None,
    gpu: Annotated[list[int] | None, _text("N", "A GPU for one run at a time. Repeatable.")] = None,
    llm: Llm = None,
    max_tokens: Tokens = None,
    max_cost: Dollars = None,
    analysts: Analysts = 3,
    experimenters: Experimenters = 6,
    no_sandbox: NoSandbox = False,
    seed: Seed = 0,
) -> None:
    """Improve any experiment that has a score, with self-organising teams."""
    options = dict(locals())
    options |= {"gpus": options.pop("gpu"), "sandbox": not options.pop("no_sandbox")}
    print_facts(api.optimize(**options).facts)
