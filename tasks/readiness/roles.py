"""Which column of a table, or field of a file name, means what."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from phytoflow.store.errors import InputError, some

# The usual names for each role, the likeliest first.
USUAL_NAMES = {
    role: names.split()
    for role, names in {
        "image": "image image_path image_file image_filename file_path path filename file "
        "image_name photo photo_name photo_file picture img image_id",
        "plant": "plant_id plant plant_barcode plant_name plant_code plant_no plant_number pot_id "
        "pot pot_no pot_number barcode individual sample_id sample plot_id plot id",
        "genotype": "genotype genotype_name accession cultivar variety ecotype line genotype_id "
        "geno accession_id accession_name germplasm germplasm_name strain",
        "treatment": "treatment treatment_name treatment_code treatment_id trt treat condition "
        "treatment_group",
        "experiment": "experiment experiment_id experiment_name",
        "tray": "tray tray_id plate plate_id",
        "cell": "cell cell_id well well_id",
        "round": "round round_id round_order round_number imaging_round timepoint session",
        "date": "date imaging_date image_date capture_date measuring_date measurement_date "
        "acquisition_date photo_date date_taken datetime timestamp",
        "time": "time imaging_time capture_time measuring_time",
        "day": "day das dap dag dat dpi days days_after_sowing days_after_planting week",
        "view": "view camera_view perspective camera",
        "angle": "angle view_angle camera_angle",
        "modality": "modality",
    }.items()
}


def plain(name: str) -> str:
    """`Plant ID`, `plant_id` and `PlantID (no.)` are one name."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


_WEIGHTS = {
    plain(name): 3 if role in ("image", "plant") else 1
    for role, names in USUAL_NAMES.items()
    for name in names
}


def header_weight(name: str) -> int:
    """How strongly a cell suggests a header row. Titles often hold "Experiment" and "Date"."""
    return _WEIGHTS.get(plain(name), 0)


def assign_roles(
    columns: Iterable[str], chosen: Mapping[str, str], source: str | Path
) -> dict[str, str]:
    """The column for each role that has one. A role `chosen` as "" gets none."""
    columns, roles = list(columns), {}
    for role, wanted in chosen.items():
        if role not in USUAL_NAMES:
            raise InputError("--column", f"'{role}' is not a role", f"Use {', '.join(USUAL_NAMES)}")
        if not wanted:
            continue
        alike = [wanted] if wanted in columns else [c for c in columns if plain(c) == plain(wanted)]
        if len(alike) != 1:
            raise InputError(source, f"no column is called '{wanted}'", f"Use {some(columns, 20)}")
        roles[role] = alike[0]
    for role in (role for role in USUAL_NAMES if role not in chosen):
        free = [column for column in columns if column not in roles.values()]
        usual = (c for name in USUAL_NAMES[role] for c in free if plain(c) == plain(name))
        if column := next(usual, None):
            roles[role] = column
    return roles
