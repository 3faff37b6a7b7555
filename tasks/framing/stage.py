"""Framing, as a Prefect task."""

from dataclasses import dataclass

import pandas as pd

from phytoflow.lineage.recorder import Recorder, Stage
from phytoflow.store.lineage_records import Node
from phytoflow.store.problems import Problem
from phytoflow.store.requests import DiscoverRequest
from phytoflow.tasks.framing.problem import preview
from phytoflow.tasks.prefect_task import stage_task

FRAME = Stage("frame", 1)


@dataclass(frozen=True)
class Framed:
    table: pd.DataFrame
    problem: Problem
    source: Node
    node: Node


@stage_task(FRAME)
def frame_question(recorder: Recorder, request: DiscoverRequest) -> Framed:
    with recorder.step(FRAME, question=request.question) as step:
        table, problem, digest = preview(request)
        source = Node(digest, "file", str(request.table), digest, {"rows": len(table)})
        described = problem.model_dump_json(indent=1).encode()
        stored = recorder.workspace.artifacts.put(described)
        node = step.made(
            Node(
                FRAME.key(digest, stored, request.date_order),
                "problem",
                f"predict {problem.column}",
                stored,
            ),
            source,
        )
    recorder.tracker.log_dataset(source)
    recorder.tracker.log_file("problem.json", described)
    return Framed(table, problem, source, node)
