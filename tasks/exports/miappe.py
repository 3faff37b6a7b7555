"""Observation tables with the field names of BrAPI, which follows MIAPPE."""

import pandas as pd

from phytoflow.tasks.sensors.registry import BY_NAME
from phytoflow.tasks.traits.joining import PLACES, cameras, trait_columns

UNITS = {
    "plant_id": "observationUnitName",
    "experiment": "studyName",
    "genotype": "germplasmName",
    "treatment": "treatments.factorValue",
    "tray": "observationLevelRelationships.tray",
    "cell": "positionCoordinateX",
}


def dictionary(rows: pd.DataFrame) -> pd.DataFrame:
    traits = [BY_NAME[name] for name in trait_columns(rows)]
    listed = [(trait.name, trait.unit, trait.formula) for trait in traits]
    return pd.DataFrame(listed, columns=["trait", "unit", "definition"])


def miappe_tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A variable is a trait as one camera sees it."""
    units = rows.filter(list(UNITS)).groupby("plant_id").first().reset_index().rename(columns=UNITS)
    values = rows[[name for name in trait_columns(rows) if name not in PLACES]].stack().dropna()
    seen = rows.assign(camera=cameras(rows)).loc[values.index.get_level_values(0)]
    seen = seen.reset_index(drop=True).assign(trait=values.index.get_level_values(1))
    seen["variable"] = seen["camera"] + "_" + seen["trait"]
    observations = {
        "observationDbId": seen["lineage_id"] + "." + seen["trait"],
        "studyName": seen["experiment"],
        "observationUnitName": seen["plant_id"],
        "observationVariableName": seen["variable"],
        "observationTimeStamp": seen["time"].dt.strftime("%Y-%m-%dT%H:%M:%S"),
        "value": values.to_numpy(),
        **{f"additionalInfo.{name}": seen[name] for name in ("round", "view", "image", "qc")},
    }
    variables = [
        {
            "observationVariableName": variable,
            "traitName": BY_NAME[trait].word.replace("_", " "),
            "methodName": f"phytoflow, from {camera} images",
            "methodDescription": BY_NAME[trait].formula,
            "scaleName": BY_NAME[trait].unit,
            "dataType": "Numerical",
        }
        for variable, camera, trait in seen[["variable", "camera", "trait"]]
        .drop_duplicates()
        .to_numpy()
    ]
    return {
        "observation_units": units.assign(observationLevel="plant"),
        "observation_variables": pd.DataFrame(variables),
        "observations": pd.DataFrame(observations),
    }
