import pandas as pd
import pytest
from made_up import saved, trial

from phytoflow.store.errors import InputError
from phytoflow.tasks.framing.typed_table import read_data

TABLE = trial(40, empty=4)
CLEAN = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


def read(tmp_path, text):
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8")
    return read_data(tmp_path / "saved.csv", None, [])


@pytest.mark.parametrize(
    "text",
    [
        EUROPEAN,
        "Drought trial, 2024\n\n" + CLEAN,
        "Drought trial;;;\n;;;\n" + EUROPEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("height,colour", " height ,'colour'"),
        CLEAN.replace("wet", "Wet", 1),
        TABLE.to_csv(index=False, sep="\t"),
        TABLE.to_csv(),
        CLEAN + "Total,12,,900\nMeasured on 3 May.\n",
        CLEAN.replace("mass\n", "mass\ncm,-,,g\n"),
        *(TABLE.to_csv(index=False, na_rep=mark) for mark in ("NA", ".", "-", "#DIV/0!", "-999")),
    ],
    ids=lambda text: repr(text[:24]),
)
def test_a_table_as_people_save_it_is_the_clean_table(tmp_path, text):
    pd.testing.assert_frame_equal(read(tmp_path, text), read(tmp_path, CLEAN))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_other_formats_are_the_clean_table(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    (TABLE.to_excel if suffix == "xlsx" else TABLE.to_parquet)(path, index=False)
    pd.testing.assert_frame_equal(read_data(path, None, []), read(tmp_path, CLEAN))


def test_a_header_of_numbers_is_still_the_header(tmp_path):
    table = read(tmp_path, "Leaf spectra\n500,510,520\n" + "0.1,0.2,0.3\n" * 5)
    assert list(table) == ["500", "510", "520"] and len(table) == 5


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("<0.5", "line 5 has '<0.5'"),
        ("1,234.5", "one decimal mark"),
        ("12 cm", "--withhold 'height'"),
    ],
)
def test_a_stray_cell_among_numbers_is_named(tmp_path, cell, message):
    table = TABLE.astype({"height": object})
    table.loc[3, "height"] = cell
    with pytest.raises(InputError, match=message):
        read_data(saved(table, tmp_path), None, [])


def test_an_open_quote_does_not_swallow_rows(tmp_path):
    with pytest.raises(InputError, match="a quote opens on line 2"):
        read(tmp_path, 'a,note\n1,"6 inch\n2,x\n3,y\n4,z\n')


def test_codes_and_dates_keep_their_meaning(tmp_path):
    table = read(tmp_path, "plant_id,seen,x\n007,13/02/2024,1\n07,01/03/2024,2\n")
    assert list(table.plant_id) == ["007", "07"]
    assert list(table.seen.dt.month) == [2, 3]
