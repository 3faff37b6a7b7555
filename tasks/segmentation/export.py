"""Write masks out for people and other programs."""

from collections.abc import Mapping
from pathlib import Path

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import NodeFile, Stage
from phytoflow.store.artifacts import write_atomically
from phytoflow.store.hashing import digest_of
from phytoflow.store.lineage_records import Node
from phytoflow.store.progress import Progress
from phytoflow.tasks.parallel import each_image
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.masks import export_mask, stored_mask

EXPORT = Stage("export-masks", 1)


@stage_task(EXPORT)
def export_masks(recorder: Recorder, masks: Mapping[str, Node], paths: Mapping[str, Path]) -> None:
    workspace = recorder.workspace

    def export(name: str) -> Node:
        mask = masks[name]
        content = export_mask(stored_mask(workspace.artifacts, mask))
        write_atomically(paths[name], content)
        return Node(EXPORT.key(mask.id, name), "mask-file", name, digest_of(content))

    with recorder.step(EXPORT) as step:
        files = each_image(
            export, list(masks), workspace.settings.workers, Progress("Writing", len(masks))
        )
        for mask, file in zip(masks.values(), files, strict=True):
            assert isinstance(file, Node)
            step.made(file, mask)
            step.files.append(NodeFile(file.id, paths[file.name], str(file.sha256)))
        step.metrics["masks_written"] = len(masks)
    recorder.attach("result", [(file, paths[file.name]) for file in step.outputs.values()])
