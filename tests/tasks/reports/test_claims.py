import pytest

from phytoflow.tasks.reports.claims import LEFT_OUT, without_figures


@pytest.mark.parametrize(
    "claim",
    [
        "It reaches an R² of 0.99.",
        "It is right 95% of the time.",
        "It missed only 12 cases.",
        "AUC=.97",
    ],
)
def test_a_models_figures_are_left_out(claim):
    assert without_figures(f"Height matters. {claim}") == f"Height matters. {LEFT_OUT}"


@pytest.mark.parametrize(
    "text",
    [
        "It beats iteration 12 with X2016 and lag 1.",
        "Cases of 2016 score high.",
        "Wave_550 matters.",
    ],
)
def test_names_and_years_are_not_figures(text):
    assert without_figures(text) == text


def test_a_plan_keeps_its_settings_but_not_its_boasts():
    plan = "Boost with rate 0.05. This achieves accuracy 0.99."
    assert without_figures(plan, is_plan=True) == f"Boost with rate 0.05. {LEFT_OUT}"
