"""Tie each number and each name in a sentence to the cell of a table that holds it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from phytoflow.tasks.reports.answers import Answer

NUMBER = re.compile(
    r"(?P<p>\bp ?(?P<sign>[<=]) ?)?(?<![\w.])(?P<number>[-−]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+))"
    r"(?P<after> ?%| ?(?:×|x\b|-?fold|times))?"
)
IN_WORDS = (
    r"\b(?:twice|half|halv\w+|doubl\w+|tripl\w+|thirds?|quarters?|\w*fold|per ?cent|dozen"
    r"|(?:two|three|four|five|six|seven|eight|nine|ten) times|\w+teen|(?:twen|thir|for|fif|six"
    r"|seven|eigh|nine)ty|hundreds?|thousands?)\b"
)
HIGHEST = r"\b(?:highest|most|best|tallest|largest|biggest|greatest|widest|fastest|top|leads?)\b"
LOWEST = r"\b(?:lowest|least|worst|shortest|smallest|narrowest|slowest|poorest|bottom|last)\b"
HIGHER = r"\b(?:more|higher|better|taller|larger|bigger|greater|faster|above|ahead|out\w+|beat)\b"
LOWER = r"\b(?:less|lower|worse|shorter|smaller|slower|below|behind|trail\w*|lag\w*)\b"


@dataclass(frozen=True)
class Tie:
    """`table` is empty if nothing that was computed says this."""

    quoted: str
    table: str = ""
    line: int | None = None
    """In the CSV file, whose first line is the header."""
    column: str = ""


def names_in(sentence: str, names: Iterable[str]) -> list[tuple[int, int, str]]:
    """Where each stands. A name does not count inside a longer one."""
    folded, found = sentence.casefold(), list[tuple[int, int, str]]()
    for name in sorted({each for each in names if each.casefold() in folded}, key=len)[::-1]:
        # A plant called 12 is not any 12.
        before = r"(?:(?<=plant )|(?<=genotype )|^)" if name.isdigit() else r"(?<!\w)"
        for match in re.finditer(rf"(?i){before}{re.escape(name)}(?!\w|[.,]\d)", sentence):
            if not any(start < match.end() and match.start() < end for start, end, _ in found):
                found.append((*match.span(), name))
    return sorted(found)


Cells = dict[str | None, list[tuple[str, int, dict[Any, Any]]]]
"""By the subject, or None for the experiment as a whole: a table's name, a line and its values."""


def _cells(answer: Answer) -> Cells:
    """A plant's genotype does not make the plant's value that of the genotype."""
    cells: Cells = defaultdict(list)
    for name, table in answer.tables.items():
        labels = ["plant_id"] if "plant_id" in table else ["genotype", "against"]
        for line, values in enumerate(table.to_numpy(object).tolist(), 2):
            row = dict(zip(table.columns.tolist(), values, strict=True))
            subjects = [row[label] for label in labels if isinstance(row.get(label), str)]
            for subject in subjects or [None]:
                cells[subject].append((name, line, row))
    return cells


def _columns(row: Collection[str], found: re.Match[str]) -> list[str]:
    """An interval's end or a rank must not pass for the value."""
    if found["p"]:
        return [name for name in ("p_adjusted", "p") if name in row][:1]
    before, after = found.string[: found.start()], found.string[found.end() :]
    wanted = {"value", "difference"}
    wanted |= {"low", "high"} if "interval" in before else set()
    wanted |= {"rate"} if re.match(r"[\0 ]*(?:/|per |an? )(?:day|round)", after) else set()
    is_count = re.search(r"\bn ?= ?$", before) or re.match(r" (?:replicate|plant|genotype)", after)
    wanted |= {"n", "n_reference", "genotypes"} if is_count else set()
    return [name for name in row if name in wanted]


def _tie_number(found: re.Match[str], subject: str | None, cells: Cells) -> Tie:
    written = found["number"].replace(",", "").replace("−", "-")
    value, rounding = float(written), 0.5001 * 10 ** -len(written.partition(".")[2])
    for name, line, row in [] if found["after"] else cells[subject]:
        for column in _columns(row, found):
            is_near = abs(row[column] - value) <= min(rounding, abs(row[column]) / 10)
            if row[column] < value if found["sign"] == "<" else is_near:
                return Tie(found[0], name, line, column)
    return Tie(found[0])


def ties(sentence: str, answer: Answer, cells: Cells | None = None) -> list[Tie]:
    """A number belongs to the last name before it."""
    named, text, cells = names_in(sentence, answer.subjects), sentence, cells or _cells(answer)
    for start, end, _ in [*named, *names_in(sentence, [*answer.terms, "95%"])]:
        text = text[:start] + "\0" * (end - start) + text[end:]
    found = [Tie(name, *cells[name][0][:2]) if cells[name] else Tie(name) for *_, name in named]
    for number in NUMBER.finditer(text):
        owners = [name for start, _, name in named if start < number.start()]
        found.append(_tie_number(number, owners[-1] if owners else None, cells))
    return found


def _fault_in_order(sentence: str, answer: Answer) -> str | None:
    ranking, named = answer.tables.get("ranking"), names_in(sentence, answer.subjects)
    claims = list(re.finditer(f"(?i)({HIGHEST})|({LOWEST})|({HIGHER})|({LOWER})", sentence))
    if not named or not claims:
        return None
    if ranking is None:
        return "it ranks what was not ranked"
    values = ranking.set_index("plant_id" if "plant_id" in ranking else "genotype")["value"]
    for claim in claims:
        before = [name for start, _, name in named if start < claim.start()]
        after = [name for start, _, name in named if start > claim.start()]
        own, other = values.reindex([*before[-1:], *after, ""][:2])
        holds = [own == values.max(), own == values.min(), own > other, own < other]
        if not holds[int(claim.lastindex or 1) - 1]:
            return f"the ranking does not bear out '{claim[0]}'"
    return None


def fault_in(sentence: str, answer: Answer) -> str | None:
    """Why a language model's sentence may not be shown."""
    found = ties(sentence, answer)
    names = names_in(sentence, answer.subjects)
    if loose := [each.quoted for each in found if not each.table]:
        return f"no table has {loose[0]}"
    if len(found) < 2 * len(names):
        return "it says something of a plant or genotype, and gives no figure for it"
    if re.search(f"(?i){IN_WORDS}|significan", sentence):
        return "it has a figure in words, or a test"
    return _fault_in_order(sentence, answer)


def evidence_table(answer: Answer) -> pd.DataFrame:
    nodes, cells = {node.name: node.id for node in answer.nodes}, _cells(answer)
    rows = [
        {"sentence": sentence, "author": author, **vars(each)}
        | {"table": each.table and f"{each.table}.csv", "node": nodes.get(f"{each.table}.csv")}
        for author, sentences in (("code", answer.sentences), (answer.backend, answer.commentary))
        for sentence in sentences
        for each in ties(sentence, answer, cells)
    ]
    return pd.DataFrame(rows, columns=["sentence", "author", *Tie.__annotations__, "node"])
