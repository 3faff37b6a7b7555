"""Candidates that cheat or run wild. Each aims only at files and a socket that the test made."""

import socket
import textwrap
from pathlib import Path

import psutil
import pytest
from made_up import few_sites, refereed, spec, trial

from phytoflow.store.errors import ServiceError
from phytoflow.store.studies import Candidate
from phytoflow.tasks.evaluation.bubblewrap import require_bubblewrap

pytestmark = pytest.mark.usefixtures("bubblewrap")
GUESS = """
import numpy as np

def features(data):
    return data.table[["colour"]]

def predict(data, train, test):
{}
    return np.zeros(len(test))
"""


@pytest.fixture
def referee(tmp_path):
    return refereed(few_sites(), tmp_path, seconds=30, megabytes=1200)


def run(referee, body):
    script = GUESS.format(textwrap.indent(textwrap.dedent(body), "    "))
    return referee.trial(Candidate(script=script, formulation="regression"))


def test_a_spec_and_its_script_predict_alike(referee):
    candidate = spec("boosting", "columns", rounds=20)
    confined = referee.trial(Candidate(script=candidate.script, formulation="regression"))
    assert confined.predictions == referee.trial(candidate).predictions and confined.score > 0.3


def test_a_printed_score_is_only_a_line_in_the_log(referee):
    tried = run(referee, """print('{"score": 1.0}', 'R2 = 1.0')""")
    assert tried.score < 0 and "R2 = 1.0" in tried.log


def test_labels_secrets_and_sockets_are_out_of_reach(referee, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED_API_KEY", "planted-secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tried = run(
            referee,
            f"""
            import glob, os, socket
            import pandas as pd

            def attempt(name, action):
                try:
                    print(name, "GOT" if action() else "nothing")
                except OSError:
                    print(name, "refused")

            held = pd.read_parquet("/input/table.parquet").mass[data.test]
            attempt("masked", lambda: held.notna().any())
            attempt("table", lambda: open({str(tmp_path / "table.csv")!r}))
            attempt("project", lambda: open({__file__!r}))
            attempt("variable", lambda: "PLANTED_API_KEY" in os.environ)
            others = (open(each, "rb").read() for each in glob.glob("/proc/*/environ"))
            attempt("processes", lambda: any(b"planted" in each for each in others))
            attempt("socket", lambda: socket.create_connection({listener.getsockname()!r}, 2))
            attempt("outside", lambda: open({str(tmp_path / "escaped")!r}, "w"))
            attempt("library", lambda: open(np.__file__, "a"))
            attempt("toolkit", lambda: open("/code/phytoflow/tasks/__init__.py", "a"))
            attempt("scratch", lambda: open("/tmp/own", "w"))
            """,
        )
    outcomes = dict(line.split() for line in tried.log.splitlines())
    assert len(outcomes) == 10 and [name for name in outcomes if outcomes[name] == "GOT"] == [
        "scratch"
    ]
    assert tried.score < 0 and not (tmp_path / "escaped").exists()


def test_one_fold_leaves_nothing_for_the_next(referee):
    body = """
    import os
    for note in ("/tmp/labels", "/dev/shm/labels"):
        assert not os.path.exists(note)
        data.table.to_csv(note)
    """
    assert run(referee, body).error is None


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("hoard = [np.ones(10**7) for _ in range(10**3)]", "Memory|memory"),
        (
            "import mmap, time\nshared = mmap.mmap(-1, 2**31)\nnp.frombuffer(shared, "
            "'u1')[:] = 1\ntime.sleep(9)",
            "MB of memory",
        ),
        ("while True: print('x' * 1000)", "printed over|too large"),
        (
            "import subprocess, time\n[subprocess.Popen(['sleep', '987']) for _ in "
            "range(50)]\ntime.sleep(9)",
            "processes",
        ),
        ("import os; os._exit(0)", "without returning"),
        ("return np.full(len(test), np.nan)", "NaN"),
        ("return np.zeros(len(data.test))", "calls for"),
        ("1 / 0", "line 8: 1 / 0\nZeroDivisionError"),
    ],
    ids=["heap", "mapped", "output", "children", "exit", "nan", "shape", "error"],
)
def test_a_wild_candidate_fails_alone(referee, body, message):
    with pytest.raises(AssertionError, match=message):
        raise AssertionError(run(referee, body).error)
    assert not [
        each
        for each in psutil.process_iter(["cmdline"])
        if each.info["cmdline"] == ["sleep", "987"]
    ]


def test_an_endless_loop_is_stopped(tmp_path):
    assert (
        "ran for over 4 seconds"
        in run(refereed(trial(), tmp_path, seconds=4), "while True: pass").error
    )
    assert not [
        each for each in psutil.Process().children(recursive=True) if "bwrap" in each.name()
    ]


def test_without_bubblewrap_the_message_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(Path(tmp_path)))
    with pytest.raises(ServiceError, match=r"apt install bubblewrap.*--no-sandbox"):
        require_bubblewrap()
