"""Plain words about the record, as a typed query. A word that it cannot place makes it ask back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from phytoflow.agents.builtin.sentence import NUMBER, Sentence, number
from phytoflow.store.lineage_queries import Query

MAKES = r"mad?k?e|produc\w+|generat\w+|creat\w+|segment(?:ed)?|derived?|built|computed?|based"
ACTIONS = {
    "impact": r"(?<=>)\s*(?:is|was|were|turns out to be) (?:bad|wrong|faulty|corrupt\w*)"
    r"|affected by|impacted by|impact|redo\w*",
    "verify": r"verif\w+|intact|tamper\w*|integrity|checksums?|altered|modified|unchanged",
    "diff": r"diff\w*|compar\w+|chang\w+|versus|vs",
    "cost": r"costs?|tokens?|cpu|how long|how much time|slow\w*|expensive|spen[dt]|money|longest",
    "downstream": rf"(?:{MAKES}) (?:from|with|using|by|on)(?= <)|(?<=>)\s*(?:produce|make|generate)"
    r"|(?<=>)\s*(?:create|segment|used)|downstream|end(?:ed)? up"
    r"|(?:came from|depends? on|uses?|used)(?= <)",
    "upstream": r"upstream|c[oa]mes? from|origin\w*|provenance|lineage|trace|behind|led to"
    rf"|went into|{MAKES}|depends? on|sources?|used?",
    "show": r"parameters|settings|options|details|describe|steps|metrics|happened",
}
KINDS = {
    "image": "images?|photos?|pictures?",
    "mask": "masks?",
    "model": "models?",
    "template": "prompts?|prompt versions?",
    "report": "reports?",
    "row": "rows?",
    "table": "tables?",
    "paper": "papers?",
    "trial": "trials",
    "metadata": "metadata",
}
STATUSES = {
    "failed": "fail(?:ed|ures?)?|crashed",
    "completed": "completed|successful|succeeded|finished",
    "running": "running|in progress",
    "interrupted": "interrupted",
}
RUN = "runs?|stud(?:y|ies)|jobs?"
FILLER = (
    "a all an and any are at be been between by can check did do does each everything far file "
    "files for from get got has have how i if in is it its list many me much my number of on out "
    "per please result results s show so stage stages still take takes tell that the there these "
    "this those time to took total turns version versions was we were what where which will with "
    "would about back experiment workspace anything"
)
EXAMPLES = (
    "Try 'where did results/report.html come from?', 'what is affected if P12.jpg is bad?', "
    "'what changed between the last two runs?', 'what did the last study cost?' or "
    "'which runs failed this week?'"
)


@dataclass(frozen=True)
class RecordView:
    question: str
    today: date
    experiments: Sequence[str]
    recent_runs: Sequence[str]
    """A line on each, the latest first."""
    is_known: Callable[[str], bool]
    """Whether a name stands for something in the record."""
    latest_runs: Callable[[dict[str, Any]], list[str]]
    """The ids of the completed runs that fit these filters."""


def _subjects(sentence: Sentence, view: RecordView) -> list[str]:
    """Anything quoted or shaped like a file, an id or a version, and models and prompts by name."""
    shapes = (
        r"""(?<!\w)(["'`])(?P<name>.+?)\1(?!\w)""",
        r"(?:the )?(?P<name>[\w-]+) (?:model|prompt)\b",
        r"(?:the )?(?:(?:image|photo|file|model|prompt|row|run|study|report) )?"
        r"(?P<name>[^\s,?]*\w(?:\.[a-z]\w+|/\d+)|[\w-]*(?=[\w-]*\d)[\da-f]{6,}[\w-]*)(?![\w/])",
    )
    found = []
    for shape in shapes:
        for match in re.finditer(shape, sentence.text, re.IGNORECASE):
            if shape != shapes[1] or view.is_known(match["name"]):
                found.append((match.start(), match["name"]))
                sentence.blank(match, "<>")
    return [name for _, name in sorted(found)]


def _filters(sentence: Sentence, view: RecordView) -> dict[str, Any]:
    today, filters = view.today, dict[str, Any]()
    for name in sorted(view.experiments, key=len, reverse=True):
        if sentence.take(rf"(?<![/.-]){re.escape(name)}(?![/-]|\.\w)"):
            filters["experiment"] = name
    if found := sentence.take(r"since (\d{4}-\d\d-\d\d)"):
        filters["since"] = found[1]
    elif found := sentence.take(rf"(?:last|past) ({NUMBER}) days"):
        filters["since"] = today - timedelta(min(number(found[1]), 36500))
    starts = {
        "today": today,
        "since yesterday": today - timedelta(1),
        "this week": today - timedelta(today.weekday()),
        "this month": today.replace(day=1),
    }
    for words, day in starts.items():
        if sentence.take(words):
            filters["since"] = day
    return filters


def plan_query(view: RecordView) -> Query:
    sentence = Sentence(view.question)
    filters = _filters(sentence, view)
    subjects = _subjects(sentence, view)
    if status := next((name for name, words in STATUSES.items() if sentence.take(words)), None):
        filters["status"] = status
    if sentence.has("stud(?:y|ies)") or sentence.take("discover(?:y)?"):
        filters["flow"] = "discover"
    if found := sentence.take(
        r"(?:last|latest|most recent|newest) (?:(report)|results?)|(?:the|this|my) (report)"
    ):
        subjects.append("report.html" if found[1] or found[2] else "latest")
        sentence.blank(found, "<>")
    action = next((name for name, words in ACTIONS.items() if sentence.has(words)), None)
    about_runs, which_run = sentence.has(RUN), sentence.asked(f"which (?:{RUN})")
    if action == "impact":
        sentence.take("affected|plants?|need")
    recent = sentence.take(rf"(?:last|latest|most recent|recent|newest)(?: +({NUMBER}))?")
    count = number(recent[1]) if recent and recent[1] else None
    previous = sentence.take("previous(?: one)?|one before")
    plural = sentence.has("runs|studies|jobs")
    sentence.take(RUN)
    for words in ACTIONS.values():
        sentence.take(words)
    kinds = [kind for kind, words in KINDS.items() if sentence.take(words)]
    if unplaced := sentence.left(FILLER):
        return Query(action=None, ask_back=f"It does not know '{' '.join(unplaced)}'. {EXAMPLES}")

    if which_run and action and not subjects:
        return Query(action=None, ask_back=f"It cannot search runs that way. {EXAMPLES}")
    if recent and not (plural or action or subjects) and filters.pop("status", None):
        return Query.model_validate({"action": "runs", "limit": 1} | filters)
    if not subjects and action in (None, "cost") and (plural or not (recent or previous)):
        if action or about_runs or "status" in filters:
            return Query.model_validate({"action": action or "runs", "limit": count} | filters)
    elif recent or previous or (not subjects and (about_runs or filters)):
        ids = view.latest_runs(filters)
        wanted = 2 if previous or (action == "diff" and not subjects) else 1
        if len(ids) < wanted or (count or wanted) != wanted:
            return Query(action=None, ask_back="Name the runs; `phytoflow lineage runs` lists them")
        subjects += ids[wanted - 1 :: -1] if action == "diff" else [ids[wanted - 1]]
        filters = {}
    filters.pop("flow", None)
    action = action or ("show" if about_runs else None)
    needed = {"diff": (2,), "verify": (0, 1)}.get(action or "", (1,))
    if not action or filters or len(subjects) not in needed:
        return Query(action=None, ask_back=f"Say what you want to know, and of what. {EXAMPLES}")
    kind = kinds[0] if len(kinds) == 1 and action in ("upstream", "downstream") else None
    if kind and not sentence.asked(f"(?:which|what|list|many|show)(?: the)? (?:{KINDS[kind]})"):
        kind = None
    if kinds == ["mask"] and not sentence.asked(r"(?:which|what) masks?"):
        subjects, kind = [f"mask:{subjects[0]}"], None
    elif len(kinds) == 2 and "mask" in kinds and action == "upstream":
        subjects, kind = [f"mask:{subjects[0]}"], next(each for each in kinds if each != "mask")
    named = dict(zip(("subject", "other"), subjects, strict=False))
    return Query.model_validate({"action": action, "kind": kind} | named)
