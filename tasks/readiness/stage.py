"""AI-readiness, as Prefect tasks."""

from collections.abc import Collection
from pathlib import Path

from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store import schema
from phytoflow.store.catalog import Row, replace_rows
from phytoflow.store.lineage_records import Node
from phytoflow.store.listings import Listing
from phytoflow.store.requests import RunRequest
from phytoflow.tasks.prefect_task import stage_task
from phytoflow.tasks.readiness.files import Folder, scan
from phytoflow.tasks.readiness.index import default_experiment, write_index
from phytoflow.tasks.readiness.linking import PLANT, Links, link

CHECKSUM = Stage("checksum", 1)
LINK = Stage("link", 1)


def _moved(recorder: Recorder, folder: Folder) -> list[Row]:
    """The lineage knows an image by its checksum; this keeps the path beside it alive."""
    nodes = {photo.sha256: photo.node for photo in folder.photos}
    known = recorder.workspace.catalog.rows_with(schema.nodes.c.id, nodes)
    return [vars(nodes[row["id"]]) for row in known if not Path(row["details"]["path"]).exists()]


@stage_task(CHECKSUM)
def checksum_images(
    recorder: Recorder, images: Path, only: Collection[Path] | None = None
) -> Folder:
    with recorder.step(CHECKSUM, images=str(images)) as step:
        folder = scan(recorder.workspace, images, checksum=True, only=only)
        moved = _moved(recorder, folder)
        step.writes.append(lambda connection: replace_rows(connection, schema.nodes, moved))
        step.metrics |= {"images": len(folder.photos), "images_unreadable": len(folder.unreadable)}
        listing = Listing(images={photo.name: photo.sha256 for photo in folder.photos})
        digest = recorder.workspace.artifacts.put(listing.model_dump_json().encode())
    node = Node(digest, "listing", images.name, digest, {"images": len(folder.photos)})
    recorder.attach("input", [(node, images)])
    recorder.tracker.log_dataset(node, images)
    return folder


@stage_task(LINK)
def link_metadata(recorder: Recorder, folder: Folder, request: RunRequest) -> Links:
    parameters = request.model_dump(
        mode="json", include={"metadata", "pattern", "columns", "date_order", "view"}
    )
    with recorder.step(LINK, **parameters) as step:
        default = default_experiment(recorder.workspace.catalog, request.images)
        links = link(folder, request, default)
        if links.title == default:
            recorder.pin(experiment=default)
        step.writes.append(lambda connection: write_index(connection, links, request))
        step.metrics |= {
            "plants": len(links.fields[PLANT].drop_duplicates()),
            "rounds": links.fields["round"].nunique(),
            "images_unmatched": len(links.unmatched),
        }
    return links
