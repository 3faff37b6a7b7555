"""Take a task folder into the record, and prepare a private copy, as a Prefect task."""

from pathlib import Path

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.artifacts import write_atomically
from phytoflow.store.errors import InputError
from phytoflow.store.lineage_records import Node
from phytoflow.store.requests import OptimizeRequest
from phytoflow.tasks.evaluation.bubblewrap import require_bubblewrap
from phytoflow.tasks.optimization.folder_arena import FolderArena
from phytoflow.tasks.optimization.task_file import TASK, Task, read_task, task_files
from phytoflow.tasks.prefect_task import stage_task

OPEN_TASK = Stage("open-task", 1)


def checked_task(request: OptimizeRequest) -> Task:
    task = read_task(request.task)
    if not task.parameters and not (request.uses_llm and task.edit):
        cause = "it declares no parameters, and only a language model can edit its files"
        raise InputError(request.task / TASK, cause, "Declare some, or list `edit` and pass --llm")
    if request.uses_llm and request.sandbox:
        require_bubblewrap()
    return task


def places_for(request: OptimizeRequest, cores: int) -> list[str | None]:
    offered: list[str | None] = list(map(str, request.gpus)) if request.gpus else [None] * cores
    return offered[: request.experimenters]


@stage_task(OPEN_TASK)
def open_task(recorder: Recorder, request: OptimizeRequest, copy: Path) -> tuple[FolderArena, Node]:
    """The node's key is the search's identity. It has no budget, so a larger one goes on."""
    workspace, task = recorder.workspace, checked_task(request)
    with recorder.step(OPEN_TASK) as step:
        files = {}
        for path in task_files(request.task, request.out):
            name = path.relative_to(request.task).as_posix()
            files[name] = recorder.snapshot(path, "data")
            write_atomically(copy / name, workspace.artifacts.get(files[name].id))
            (copy / name).chmod(0o700)
        cores, confine = workspace.settings.workers, request.uses_llm and request.sandbox
        threads = max(1, cores // len(places_for(request, cores)))
        arena = FolderArena(task, copy, request.task, confine, threads)
        arena.prepare()
        content = {name: node.id for name, node in files.items() if name != TASK}
        settings = task.model_dump(mode="json", exclude={"experiments", "seconds"})
        agents = request.model_dump(include={"llm", "analysts", "experimenters", "seed"})
        server = request.uses_llm and [workspace.settings.llm_api_base, confine]
        key = OPEN_TASK.key(content, settings, agents, server)
        node = step.made(Node(key, "task", request.task.name), *files.values())
    return arena, node
