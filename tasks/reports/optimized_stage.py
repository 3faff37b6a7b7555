"""The findings of `optimize`, and their files, as a Prefect task."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.errors import counted
from phytoflow.store.lineage_records import Node
from phytoflow.store.problems import Record
from phytoflow.store.spaces import Design, Value
from phytoflow.store.studies import Usage
from phytoflow.store.swarm_findings import SwarmFindings
from phytoflow.tasks.optimization.folder_arena import FolderArena, design_files
from phytoflow.tasks.optimization.verdicts import Holdout
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.reports.verdict import figure

REPORT = Stage("optimize-report", 1)


class TaskFindings(Record):
    task: str
    verdict: list[str]
    improved: bool
    """Only the holdout can say so."""
    holdout: Holdout | None
    """None if the start is still the champion."""
    parameters: dict[str, Value]
    swarm: SwarmFindings
    ending: str
    search_seconds: float
    backend: str
    sandboxed: bool | None
    usage: Usage
    run_id: str


@dataclass(frozen=True)
class OptimizeResult:
    findings: TaskFindings
    """All that result.json holds."""
    champion: Design
    report: Path

    @property
    def facts(self) -> list[tuple[str, object]]:
        found = self.findings
        return [
            *(("" if at else "Result", line) for at, line in enumerate(found.verdict)),
            (
                "Search",
                f"{counted(found.swarm.runs_used, 'run')} by {found.backend}. {found.ending}",
            ),
            ("Champion", self.report.with_name("champion")),
            ("Report", self.report),
            ("Run", found.run_id),
        ]


def verdict(swarm: SwarmFindings, holdout: Holdout | None) -> list[str]:
    first, last = (figure(swarm.ancestry[at].score) for at in (0, -1))
    if not holdout:
        return [f"No improvement: nothing beat the start, which scores {first} in validation."]
    searched = (
        "In validation, which guided the search and so flatters, the score went from "
        f"{first} to {last} in {counted(len(swarm.ancestry) - 1, 'promotion')}."
    )
    if (gain := holdout.gain).score is None:
        return ["No improvement is shown: a run failed on the holdout.", searched]
    size = f"{figure(gain.score)} (95% interval {figure(gain.low)} to {figure(gain.high)})"
    if holdout.is_improvement:
        return [f"On the sealed holdout, the champion beats the start by {size}.", searched]
    return [
        f"No improvement is shown: on the sealed holdout, the champion's gain is {size}.",
        searched,
    ]


def _page(recorder: Recorder, arena: FolderArena, found: TaskFindings, champion: Design) -> bytes:
    from phytoflow.tasks.reports.pages import data_uri, render_page
    from phytoflow.tasks.reports.swarm_figures import course

    run, start = recorder.run, arena.start.files
    lines = (
        line
        for name, text in champion.files.items()
        for line in difflib.unified_diff(
            start[name].splitlines(), text.splitlines(), name, name, lineterm=""
        )
    )
    confinement = "in bubblewrap" if found.sandboxed else "where it could have read the answers"
    edited = [("Edited code", f"Ran {confinement}"), ("Tokens", f"{found.usage.tokens:,}")]
    return render_page(
        "optimized.html",
        {"figure": figure},
        found=found,
        description=arena.task.description,
        command=arena.task.run,
        difference="\n".join(lines),
        course=data_uri(course(found.swarm), "svg+xml"),
        links=recorder.links,
        origin=[
            ("Run", f"{run.id}, {run.started:%Y-%m-%d %H:%M} UTC"),
            ("Backend", found.backend),
            *(edited if found.sandboxed is not None else []),
            ("Code", f"phytoflow {run.code_version}"),
        ],
    )


@stage_task(REPORT)
def write_findings(
    recorder: Recorder,
    arena: FolderArena,
    found: TaskFindings,
    champion: Design,
    sources: list[Node],
    out: Path,
) -> OptimizeResult:
    with recorder.step(REPORT) as step:
        files = {f"champion/{name}": text.encode() for name, text in design_files(champion).items()}
        files["result.json"] = found.model_dump_json(indent=1).encode()
        files["report.html"] = _page(recorder, arena, found, champion)
        for name, content in files.items():
            digest = recorder.workspace.artifacts.put(content)
            key = REPORT.key(name, digest, [node.id for node in sources])
            step.made(Node(key, "script" if "/" in name else "report", name, digest), *sources)
    for node in step.outputs.values():
        recorder.deliver(node, out)
    return OptimizeResult(found, champion, out / "report.html")
