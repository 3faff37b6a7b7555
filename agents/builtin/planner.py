"""A question about an experiment, as a typed plan. A word that it cannot place makes it ask back.

Each step takes from the sentence the phrases that it understands. Names go first, so that a label
is never read as a word of the grammar.
"""

import copy
import re
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ValidationError

from phytoflow.agents.builtin import planner_choices as choices
from phytoflow.agents.builtin import planner_measures as measures
from phytoflow.agents.builtin import planner_tasks as tasks
from phytoflow.agents.builtin.planner_choices import Choice
from phytoflow.agents.builtin.planner_follow_ups import Tone, take_scope
from phytoflow.agents.builtin.planner_labels import Labels, noun
from phytoflow.agents.builtin.planner_measures import Measure
from phytoflow.agents.builtin.planner_periods import is_one_moment, take_period
from phytoflow.agents.builtin.planner_plans import Reading, make_plan
from phytoflow.agents.builtin.planner_words import (
    EXAMPLES,
    FILLER,
    GENOTYPES,
    LABEL,
    PLANTS,
    TRAIT,
    AskBack,
    require_understood,
    spelled,
    take_kinds,
)
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline, Plan

LONGEST_QUESTION = 1000
LINEAGE = (
    r"costs?|tokens|provenance|lineage|c[oa]mes? from|runs|(?:last|previous|latest|that|this"
    r"|earlier|recent|which) (?:run|analysis|study|job)|(?:past|previous|earlier|what|which) "
    r"(?:analyses|questions|studies)|(?:have|did) (?:i|we) (?:already )?(?:run|ask(?:ed)?)"
    r"|(?:run|analysis) history|(?:which|what) (?:\w+ )?(?:model|version|parameters|settings)"
    r"|went into|how (?:was|were) (?:that|this|these|those|the) .*"
    r"(?:made|produced|computed|calculated|generated|derived)"
)
PREDICT = (
    r"(?:best |good |strongest |most )?predict(?:s|ed|ing|ors?|ive)?(?: best)?|(?:best )?explains"
)
OF_PREDICTION = (
    "traits trait features feature measurements variables plant plants best well build train model"
)
ADJUSTING = (
    "(?:adjust|correct|control|controll|account|allow)(?:ed|ing)? (?:it |that |this )?for"
    "|(?:taking|take) into account"
)
FOLLOW_UP = "repeat redo restrict limit switch go back keep focus try rerun"
GRAMMAR = re.compile(
    "|".join(
        [
            *FILLER.split(),
            *measures.SUMMARIES.values(),
            *measures.SYNONYMS.values(),
            *(choices.HIGH, choices.LOW, choices.GOOD, choices.BAD),
            *(tasks.RANKING, PLANTS, GENOTYPES),
            "top|first|last|h2|height|width|day|round|week|not|no|or|tallest|shortest|das",
        ]
    ),
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Understanding:
    kind: Literal["plan", "lineage", "predict", "unclear"]
    plan: Plan | None = None
    """For an unclear question, a plan that lacks only its formula."""
    ask_back: str = ""
    target: str | None = None
    """What to predict: a numeric column or a formula."""


def _take_adjustments(sentence: Sentence, outline: Outline) -> list[str] | None:
    """None if the question says nothing of it."""
    names = sorted({*outline.levels, *outline.numbers} - {"plant_id", "view"}, key=len)[::-1]
    columns = {name: noun(name) for name in names}
    one = f"(?:the )?(?:{'|'.join(columns.values()) or '(?!)'})(?: effects?| differences)?"
    listed = f"{one}(?:(?:,| and|, and) (?:for )?{one})*"
    if sentence.take("unadjusted|(?:without|no|drop|remove) (?:the |any )?adjust(?:ments?|ing)"):
        return []
    shapes = (
        f"(?:after |while |when )?(?:{ADJUSTING}) {listed}",
        f"(?:once|after|when|with) {listed} (?:is |are |has been )?(?:accounted|adjusted"
        "|controlled|corrected) for",
        f"(?:taking|take) {listed} into account",
        f"{listed} as (?:a )?(?:covariates?|factors?|fixed effects?)",
        f"{one}[ -](?:adjusted|corrected)",
    )
    said = " ".join(match[0] for shape in shapes for match in sentence.take_all(shape))
    found = take_kinds(Sentence(said), columns)
    return sorted(found, key=lambda name: said.lower().find(name.lower())) or None


def _take_measure(
    sentence: Sentence, traits: list[str], typed: str | None, spans_time: bool
) -> tuple[Measure, Choice]:
    peaks = measures.take_peak_day(sentence)
    if sentence.has(measures.SPURT) and not sentence.has("fastest fast growth"):
        raise AskBack("Do you mean the growth rate, or the day of fastest growth?")
    sentence.take(r"(?:most recent|latest)(?= (?:\w+ )?(?:time|round|day|date|image))")
    if not spans_time:
        sentence.take(measures.GROUP_MEAN)
    choice = choices.take_choice(sentence, peaks)
    measure = measures.take_measure(sentence, traits, peaks)
    if choice.loses and measure.summary not in ("rate", "rgr"):
        if measure.summary or measure.formula:
            raise AskBack("Type it as a formula, such as gain(area) / initial(area).")
        measure = replace(measure, summary="gain", implies_area=True)
    if typed and (measure.trait or measure.summary or measure.formula):
        raise AskBack(f"Put everything to be measured into the formula {typed}.")
    return Measure(formula=typed) if typed else measure, choice


def _prediction(sentence: Sentence, reading: Reading, outline: Outline) -> Understanding:
    require_understood(sentence, OF_PREDICTION)
    measure = reading.measure
    if reading != Reading(measure=measure, by=reading.by, spans_time=reading.spans_time):
        raise AskBack("A prediction uses all plants and dates. Ask just 'what predicts X?'")
    if not measure.is_named:
        raise AskBack(f"Predict what? {measures.traits_hint(outline)}")
    column = (measure.trait or "").strip('"')
    is_column = column in outline.numbers and measure.summary in (None, "final")
    return Understanding("predict", target=column if is_column else measure.written())


def _understand(question: str, outline: Outline, previous: Plan | None) -> Understanding:
    if len(question) > LONGEST_QUESTION or re.search(f"{LABEL}|{TRAIT}", question):
        raise AskBack(f"Ask one short question in plain words. {EXAMPLES}")
    sentence = Sentence(re.sub("[\u201c\u201d]", '"', question))
    typed = measures.take_typed_formula(sentence, outline)
    if re.search(r"\w[\s_-]\w", outline.name):
        sentence.take(spelled(outline.name))
    adjust = _take_adjustments(sentence, outline)
    sentence.take(r"(?<=quality\s)control")
    labels = Labels(sentence, outline, lambda word: bool(GRAMMAR.fullmatch(word)))
    if sentence.has(LINEAGE) and not any(sentence.has(spelled(name)) for name in outline.numbers):
        return Understanding("lineage")
    period, filters = take_period(sentence, outline), labels.filters()
    sentence.text = re.sub(r"(?<=\D)-(?=[^\s\d])", " ", sentence.text)
    sentence.take("so far|to date|by the end|may(?= i)")
    sentence.take(rf"(?<=all\s){outline.plants}(?= (?:{PLANTS}))")
    tone = Tone.of(sentence)
    may_describe = not (typed or period or adjust) and tone.may_describe(previous)
    if may_describe and (plan := tasks.describe(copy.copy(sentence), outline, filters)):
        return Understanding("plan", plan)

    traits = measures.mark_traits(sentence, outline)
    if sentence.has(rf"{TRAIT} (?:\w+ )?predicts?"):
        raise AskBack("Ask 'what predicts X?'; it tries all the traits.")
    predicts = sentence.take(PREDICT)
    task = tasks.take_task(sentence, labels, filters)
    spans_time = bool(sentence.asked("over time") or (period and not is_one_moment(period)))
    measure, choice = _take_measure(sentence, traits, typed, spans_time)
    reading = Reading(task, measure, None, choice, period, filters, adjust, spans_time=spans_time)
    if predicts:
        return _prediction(sentence, reading, outline)
    base = tone.plan_to_change(reading, previous)
    reading = take_scope(sentence, reading, outline, base)
    harmless = tasks.HARMLESS[task or (base.task if base else "rank")]
    require_understood(sentence, f"{harmless} {FOLLOW_UP if base else ''}")
    tone.require_enough(reading, base)
    plan = make_plan(reading, outline, base)
    if plan.formula is None and plan.task != "describe":
        return Understanding("unclear", plan, f"By which trait? {measures.traits_hint(outline)}")
    return Understanding("plan", plan)


def understand(question: str, outline: Outline, previous: Plan | None) -> Understanding:
    """A fragment changes `previous`; a whole question inherits nothing from it."""
    try:
        return _understand(question, outline, previous)
    except AskBack as doubt:
        return Understanding("unclear", ask_back=str(doubt))
    except ValidationError as error:
        reason = error.errors()[0]["msg"].lower()
        return Understanding("unclear", ask_back=f"A number is out of range: {reason}.")
