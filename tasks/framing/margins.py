"""Rows around the data: units below the header, and totals or notes at the end."""

import pandas as pd

SUMMARY = r"(?i)(grand |overall )?(totals?|sum|means?|averages?|avg|median|sd|st\.? ?dev|count)\W*"
NUMBER = r"[-+]?[\d.,]+([eE][-+]?\d+)?"
LOOK_AT = 20
MIN_ROWS = 10


def margin_lines(cells: pd.DataFrame) -> list[int]:
    """`cells` are text, indexed by line."""
    if len(cells) < MIN_ROWS:
        return []
    cells = cells.iloc[:, :LOOK_AT]
    numbers = cells.head(LOOK_AT).apply(lambda column: column.str.fullmatch(NUMBER, na=False))
    numeric = numbers.iloc[1:].all()
    lines = []
    if numeric.sum() > 1 and not numbers.iloc[0].any() and cells.iloc[0][numeric].notna().any():
        lines.append(int(cells.index[0]))
    for line, row in cells.tail(MIN_ROWS // 2)[::-1].iterrows():
        filled = row.dropna()
        is_note = (
            list(filled.index) == [row.index[0]]
            and len(row) > 2
            and not filled.str.fullmatch(r"\w+").any()
        )
        is_summary = (
            filled.head(1).str.fullmatch(SUMMARY).any()
            and (cells[filled.index[0]] == filled.iloc[0]).sum() == 1
        )
        if not (is_note or is_summary):
            break
        lines.append(int(str(line)))
    return sorted(lines)
