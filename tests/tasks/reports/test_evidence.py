import pandas as pd
import pytest

from phytoflow.store.plans import Plan
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.evidence import ties
from phytoflow.tasks.reports.faults import fault_in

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
    plan=Plan(experiment="trial", task="rank", formula="gain(height)"),
    tables={
        "ranking": pd.DataFrame(RANKING),
        "tests": pd.DataFrame([{"genotype": "Col-0", "against": "Ler 2", "p": 0.0002}]),
        "growth": pd.DataFrame([{"genotype": "Col-0", "rate": 21.5}]),
        "plants": pd.DataFrame([{"plant_id": "7", "genotype": "Nana", "value": 12.0}]),
    },
    subjects=["Col-0", "Ler 2", "Nana", "Unranked", "7", "Darmor - ET", "B"],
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
        "Nana lost 3.04 px, perhaps by wilting.",
        "Ler 2 gained 86.2 px in the last two weeks, most likely before bolting.",
        "Ler 2 gained 86.2 px in height, which more replicates could confirm.",
        "Col-0 (1,307 px) was followed by Ler 2 (86.2 px).",
        "Check the outliers in the top view, or a plan b.",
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
        "Col-0 differs (p > 0.05).",
        "Col-0 gained 1,307 mm.",
        "Col-0 gained 1,307 px².",
        "Col-0 lost 1,307 px.",
        "Col-0 gained 1,307 px a day.",
        "Col-0 is 1,307 px tall.",
        "Col-0 (1,307 px) is the tallest.",
        "Col-0 gained 1,307 px in width.",
        "Col-0 gained 1,307 px more than Ler 2 (86.2 px).",
        "Col-0 (1,307 px, n = 4) bolted, and Nana died.",
        "Col-0 (1,307 px) did not gain the most.",
        "Col-0 (1,307 px) had the second highest gain.",
        "Ler 2 (86.2 px) ranks first.",
        "Ler 2 (86.2 px) exceeded Col-0 (1,307 px).",
        "Ler 2 (86.2 px) gained as much as Col-0 (1,307 px).",
        "Ler 2 has a 95% interval of 50 to 120; it gained 120 px.",
        "Three of the plants died.",
        "Darmor tolerates drought.",
    ],
)
def test_any_other_is_refused(sentence):
    assert fault_in(sentence, ANSWER)


def test_a_tie_names_the_cell():
    *_, number = ties("Ler 2 gained 86 px.", ANSWER)
    assert (number.table, number.line, number.column) == ("ranking", 3, "value")


def test_a_difference_keeps_its_treatment_and_its_sign():
    rows = {
        "genotype": [None, None, "Nana", "Nana"],
        "treatment": ["salt", "heat"] * 2,
        "reference": "mock",
        "difference": [-20.0, 8.0, -11.7, 5.0],
    }
    answer = Answer([], tables={"contrasts": pd.DataFrame(rows)}, subjects=["Nana"], terms=["px"])
    for true in ("Salt reduced Nana by 11.7 px.", "Nana was 11.7 px shorter in salt than in mock."):
        assert fault_in(true, answer) is None
    for false in (
        "Heat reduced Nana by 11.7 px.",
        "Salt raised Nana by 11.7 px.",
        "Nana was 11.7 px shorter in mock than in salt.",
        "Nana suffered the most: −11.7 px.",
    ):
        assert fault_in(false, answer)
