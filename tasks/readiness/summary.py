"""Say what was understood of an experiment, so that a user can check it before the work."""

from collections import Counter

from phytoflow.store.errors import counted, some
from phytoflow.tasks.readiness.linking import PLANT, Links
from phytoflow.tasks.readiness.names import without_suffix


def _rounds(links: Links) -> str:
    rounds, times = links.fields["round"].dropna(), links.fields["time"].dropna()
    if times.empty:
        span = f", {rounds.min():g} to {rounds.max():g}" if rounds.nunique() > 1 else ""
    else:
        days = dict.fromkeys(f"{moment:%Y-%m-%d}" for moment in (times.min(), times.max()))
        span = ", " + " to ".join(days)
    return f"{rounds.nunique()}{span}"


def summarise(links: Links) -> list[tuple[str, str]]:
    """Lines of a topic and what is known of it."""
    fields, folder = links.fields, links.folder

    def distinct(column: str) -> str:
        values = sorted(fields[column].dropna().unique())
        return f"{len(values)}: {some(values)}" if values else ""

    def listed(noun: str, names: list[str]) -> str:
        return f"{counted(len(names), noun)}: {some(names)}" if names else ""

    plants = f"{len(fields[PLANT].drop_duplicates()):,}"
    if len(fields) > 1 and (fields["plant_id"] == fields.index.map(without_suffix)).all():
        plants += " (one for each image; name the plants in --metadata or --pattern)"
    views = distinct("view") or "not known"
    shoots = fields[(fields["modality"] == "rgb") & fields["cell"].isna()]
    if not shoots["view"].str.startswith(("side", "top")).all() and not links.unplanned:
        views += " (for photos from the side, --view side measures height from the plant's base)"
    repeats = int(
        fields.dropna(subset="round").duplicated([*PLANT, "round", "modality", "view"]).sum()
    )
    cameras = [photo.camera for photo in links.photos]
    kinds = Counter(str(camera.modality).replace("rgb", "RGB") for camera in cameras)
    named = Counter(camera.name or "no camera" for camera in cameras)
    if links.unplanned and fields["cell"].isna().all():
        plants = "to be found in the images"
    unmatched = fields.loc[links.unmatched]
    lines = [
        ("Experiment", links.title),
        ("Images", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())),
        (
            "Cameras",
            some((f"{name} ({count:,})" for name, count in named.items()), 12)
            if any(camera.name for camera in cameras)
            else "",
        ),
        ("Trays", distinct("tray") if any(camera.has_cells for camera in cameras) else ""),
        ("Plants", plants),
        ("Rounds", _rounds(links)),
        ("Views", views),
        ("Genotypes", distinct("genotype")),
        ("Treatments", distinct("treatment")),
        ("File names", links.pattern or ""),
        ("Columns used", ", ".join(f"{role}={name}" for role, name in links.roles.items())),
        ("No match", listed("image", list(unmatched.index[unmatched["cell"].isna()]))),
        ("No match", listed("cell", sorted(set(unmatched.dropna(subset="cell")["plant_id"])))),
        ("No round", listed("image", list(fields.index[fields["round"].isna()]))),
        ("No image", listed("table row", [f"line {line}" for line in links.unused_lines])),
        (
            "Repeats",
            f"{counted(repeats, 'image')} with the plant, round and view of another. They are "
            "averaged, unless you tell them apart with --column or --pattern"
            if repeats
            else "",
        ),
        ("Not measured", listed("file", folder.unsupported)),
        ("Unreadable", listed("image", list(folder.unreadable))),
        *(("Note", note) for note in links.notes),
    ]
    return [(topic, text) for topic, text in lines if text]
