import re

import pandas as pd
from PIL import Image

import phytoflow
from phytoflow.tasks.reports.spreadsheets import to_csv


def test_the_report_is_whole_and_needs_no_other_file(finished):
    page = finished.report.read_text()
    assert {source[:11] for source in re.findall(r'src="([^"]*)', page)} == {"data:image/"}
    assert page.count("<figure>") == len(finished.traits)
    for part in (
        "Height, from the side",
        "Area, from above",
        "Treatment drought",
        "95% interval",
        "Coverage",
        "Growth curves",
    ):
        assert part in page


def test_users_text_stays_text_and_doubtful_overlays_come_first(fresh_photos, tmp_path):
    Image.new("RGB", (200, 200), "white").save(fresh_photos / "z.png")
    table = tmp_path / "table.csv"
    table.write_text(
        "image,plant,round,genotype,treatment,area_px,=note\n"
        "a,$\\frac{$,1,<script>x</script>,=1+1,7,@x\nb,$\\frac{$,2,,,8,-3\n"
        "z,empty pot,1,B,=1+1,9,\n"
    )
    result = phytoflow.run(fresh_photos, metadata=table, out=tmp_path / "out", quiet=True)
    page = result.report.read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert re.findall(r'alt="The mask of (\w)', page) == ["z", "c", "a", "b"]
    row = pd.read_csv(tmp_path / "out/traits.csv").iloc[0]
    assert (row.treatment, row["'=note"], row.metadata_area_px) == ("'=1+1", "'@x", 7)


def test_only_formulas_are_escaped():
    cells = pd.DataFrame({"a": ["=A1", "-2", "-2+3", "007", None], "b": [-1.5, 1e7, None, 0, 1]})
    assert to_csv(cells).decode().split() == [
        "a,b",
        "'=A1,-1.5",
        "-2,10000000",
        "'-2+3,",
        "007,0",
        ",1",
    ]
