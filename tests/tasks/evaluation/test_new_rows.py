import pandas as pd
import pytest
from made_up import epidemic, refereed, spec, trial
from sklearn.metrics import r2_score, roc_auc_score

from phytoflow.store.errors import InputError
from phytoflow.tasks.evaluation.new_rows import predict_new
from phytoflow.tasks.framing.typed_table import read_data


def predicted(referee, folder, candidate, new):
    known = read_data(folder / "table.csv", None, [])
    return predict_new(known, new, referee.problem, referee.runner.of(candidate), 0, 1, "new.csv")


def test_the_next_year_takes_its_history_from_the_training_table(tmp_path):
    table = epidemic()
    last = table[table.year == 2022]
    referee = refereed(table[table.year < 2022], tmp_path, "Which will be sick in 2021?")
    candidate = spec("linear", "history", formulation="classification")
    rows = predicted(referee, tmp_path, candidate, last.drop(columns="sick"))
    assert set(rows.source) == {"model"} and roc_auc_score(last.sick, rows.probability) > 0.85


def test_a_new_tables_own_answers_change_nothing(tmp_path):
    referee, new = refereed(trial(), tmp_path), trial(50, seed=9, empty=0)
    rows = predicted(referee, tmp_path, spec("linear"), new)
    assert list(rows.row) == list(range(50)) and r2_score(new.mass, rows.prediction) > 0.7
    as_typed = new.drop(columns="mass").astype("str").assign(treatment=new.treatment.str.upper())
    pd.testing.assert_frame_equal(predicted(referee, tmp_path, spec("linear"), as_typed), rows)
    with pytest.raises(InputError, match="height held numbers in training"):
        predicted(referee, tmp_path, spec("linear"), new.assign(height="tall"))
