import pandas as pd
import pytest

from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.evidence import fault_in, ties

RANKING = {
    "genotype": ["Col-0", "Ler 2", "Nana"],
    "value": [1307.4, 86.2, -3.04],
    "low": [1200.0, 50.0, -9.0],
    "high": [1400.0, 120.0, 3.0],
    "n": [4, 4, 5],
    "rank": [1, 2, 3],
}
ANSWER = Answer(
    [],
    tables={
        "ranking": pd.DataFrame(RANKING),
        "tests": pd.DataFrame([{"genotype": "Col-0", "against": "Ler 2", "p": 0.0002}]),
        "growth": pd.DataFrame([{"genotype": "Col-0", "rate": 21.5}]),
        "plants": pd.DataFrame([{"plant_id": "7", "genotype": "Nana", "value": 12.0}]),
    },
    subjects=["Col-0", "Ler 2", "Nana", "Unranked", "7"],
    terms=["px", "2024-06-23", "150 mM"],
)


@pytest.mark.parametrize(
    "sentence",
    [
        "Bolting may explain a sudden gain under 150 mM after 2024-06-23.",
        "Col-0 gained the most, 1,307 px, which suggests early bolting.",
        "Ler 2 (86.2 px) grew more than nana (−3.0 px, n = 5).",
        "Col-0 rose by 21.5 px a day.",
        "Col-0 gained 1307 px (95% interval 1,200 to 1,400).",
        "Plant 7 gained 12 px.",
    ],
)
def test_a_sentence_that_the_tables_bear_out_passes(sentence):
    assert fault_in(sentence, ANSWER) is None


@pytest.mark.parametrize(
    "sentence",
    [
        "Col-0 gained 1,350 px.",
        "Nana gained 86.2 px.",
        "Nana gained 3.04 px.",
        "Nana gained 12 px.",
        "Ler 2 gained 120 px.",
        "Ler 2 gained 2 px.",
        "Col-0 gained 21.5 px.",
        "The plants gained 86.2 px.",
        "Nana tolerates drought.",
        "Unranked gained 86.2 px.",
        "Ler 2 gained the most: 86.2 px.",
        "The tallest is Nana, at −3.04 px.",
        "Nana (−3.04 px) outgrew Ler 2 (86.2 px).",
        "Col-0 gained 1,307 px, twice the usual.",
        "Ler 2 gained 86.2%.",
        "Ler 2 gained 86.2 px, a significant rise.",
        "Col-0 gained 1,307 px by 2024-07-01.",
        "Col-0 differs (p = 0.03).",
    ],
)
def test_any_other_is_refused(sentence):
    assert fault_in(sentence, ANSWER)


def test_a_tie_names_the_cell():
    *_, number = ties("Ler 2 gained 86 px.", ANSWER)
    assert (number.table, number.line, number.column) == ("ranking", 3, "value")
