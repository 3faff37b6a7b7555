import math

import pytest
from made_up import refereed, spec, trial

from phytoflow.agents.builtin import librarian
from phytoflow.agents.memory import Brief, PaperView, SharedMemory
from phytoflow.agents.papers import find_papers, read_paper
from phytoflow.agents.prompting import MOST_COMPACT, render
from phytoflow.store.errors import InputError
from phytoflow.store.studies import Iteration, Proposal
from phytoflow.tasks.evaluation.profile import profile


@pytest.fixture
def referee(tmp_path):
    return refereed(trial(), tmp_path)


def prompt(referee, scope, compact=0):
    tried = referee.trial(spec("linear"))
    brief = Brief(
        referee.problem, profile(referee.fold_data[0]), {}, {}, 5, referee.blocks, referee.runner
    )
    memory = SharedMemory(brief, scope)
    for number in range(1, 41):
        proposal = Proposal(
            reasons="r",
            stop=False,
            formulation="regression",
            plan=f"PLAN-{number}. " + "word " * 200,
        )
        score = tried.model_copy(update={"score": 0.9 if number == 2 else 0.5})
        memory.iterations.append(Iteration(number=number, proposal=proposal, trial=score))
    return render("analyst", view=memory.for_analyst(50, math.inf), compact=compact)


def test_the_ablations_change_what_the_analyst_sees(referee):
    full, last, board = (prompt(referee, scope) for scope in ("full", "last", "leaderboard"))
    assert (full.count("PLAN-"), last.count("PLAN-"), board.count("PLAN-")) == (40, 1, 40)
    assert "Leaderboard: iteration 2, 0.9" in board and "Leaderboard" not in full


def test_compacting_keeps_the_best_and_the_latest(referee):
    prompts = [prompt(referee, "full", compact) for compact in range(MOST_COMPACT + 1)]
    assert list(map(len, prompts)) == sorted(map(len, prompts), reverse=True)
    assert len(prompts[-1]) < len(prompts[0]) / 5
    assert "PLAN-2." in prompts[-1] and "PLAN-40." in prompts[-1]


def test_no_prompt_shows_a_held_out_row(referee):
    text, rows = prompt(referee, "full"), referee.dataset.table
    shown = [f"{row.mass:g},{row.height:g}," in text for row in rows.itertuples()]
    assert sum(shown) == 5 and not any(shown[row] for row in referee.holdout.test)


def test_the_built_in_reader_finds_causes_in_either_voice():
    text = (
        "Heavy rain increases the spread of spores. Leaf drop is caused by early frost. "
        "Wind did not affect the result, and neither reduces yield."
    )
    links = {(link.cause, link.effect) for link in librarian.read(PaperView("t", text)).links}
    assert links == {("Heavy rain", "the spread of spores"), ("early frost", "Leaf drop")}


def test_a_real_pdf_is_read(papers):
    pdf = next(path for path in find_papers(papers).values() if path.suffix == ".pdf")
    assert "spectral" in librarian.read(PaperView("t", read_paper(pdf))).variables


def test_a_broken_pdf_is_named(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4 and no more")
    with pytest.raises(InputError, match=r"a\.pdf: it cannot be read"):
        read_paper(tmp_path / "a.pdf")
