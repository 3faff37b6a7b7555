"""Tables for spreadsheets."""

import re

import pandas as pd

FORMULA = re.compile(r"^(?=[=@\t\r]|[-+](?!\d+\.?\d*$|$))")
"""Where a spreadsheet would run a cell. Plain signed numbers are safe."""


def to_csv(table: pd.DataFrame) -> bytes:
    """An apostrophe goes before text that would otherwise be run as a formula."""
    safe = table.set_axis(table.columns.str.replace(FORMULA, "'", regex=True), axis=1)
    for name in safe.select_dtypes(["object", "str"]):
        safe[name] = safe[name].astype("str").str.replace(FORMULA, "'", regex=True)
    return safe.to_csv(index=False, float_format="%.9g", lineterminator="\n").encode()
