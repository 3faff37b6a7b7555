"""Whether a question stands alone or changes the last plan, and what it is about."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from phytoflow.agents.builtin.planner.choices import HIGH, LOW
from phytoflow.agents.builtin.planner.labels import noun
from phytoflow.agents.builtin.planner.plans import Reading
from phytoflow.agents.builtin.planner.tasks import DRAWING, RANKING, TOPICS
from phytoflow.agents.builtin.planner.words import (
    COMMAND,
    EXAMPLES,
    GENOTYPES,
    LABEL,
    PLANTS,
    QUESTION,
    TRAIT,
    AskBack,
    take_kinds,
)
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline, Plan

START = r"^[\s,.;:!\u2013\u2014-]*"
REFERS_BACK = (
    "(?:what|how) about|same(?! way)|instead|again|them|(?:those|these)(?! \\w)|make (?:that|it)"
    "|what (?:do|would) (?:you|we|i) get|(?:that|it)(?: look| like)* (?:for|in|under|with)"
    "|(?:do|is|plot|show|adjust|repeat|redo|rank|sort|limit|restrict) (?:it|that)"
)


@dataclass(frozen=True)
class Tone:
    """How a question was put, noted before its words are taken."""

    asks: bool
    commands: bool
    continues: bool
    refers_back: bool
    narrows: bool
    names_subject: bool
    asks_which: bool
    means_last_rows: bool

    @classmethod
    def of(cls, sentence: Sentence) -> Self:
        cues = {
            "asks": rf"{START}(?:(?:and|now|so|ok|then)\W+)*(?:{QUESTION})|which|how",
            "commands": f"{COMMAND}|{RANKING}|{DRAWING}|compare|{TOPICS['overview']}",
            "continues": rf"{START}(?:and|now|only|just|but|also|then|ok|for|in|by|per)",
            "refers_back": REFERS_BACK,
            "narrows": rf"only|just|add|keep|use|include (?:the )?{LABEL}",
            "names_subject": f"{PLANTS}|{GENOTYPES}",
            "asks_which": "which",
            "means_last_rows": "(?:of|among) (?:them|those|these)(?! (?:plants|genotypes))",
        }
        return cls(**{name: bool(sentence.has(words)) for name, words in cues.items()})

    def may_describe(self, previous: Plan | None) -> bool:
        if previous is None or previous.task == "describe":
            return not self.narrows
        return (self.asks or self.commands) and not (self.narrows or self.refers_back)

    def plan_to_change(self, reading: Reading, previous: Plan | None) -> Plan | None:
        """None for a question that stands alone."""
        if previous is None or self.refers_back:
            return previous
        carries_on = self.continues and reading.task == previous.task
        has_topic = self.names_subject or (reading.task not in (None, "rank") and not carries_on)
        # "And what is the value for width?" names a trait and nothing to do with it.
        is_bare = not (has_topic or reading.task or reading.choice.selection)
        if is_bare and self.continues and not reading.filters.where:
            return previous
        is_whole = reading.measure.is_named and (
            self.asks
            or (self.commands and has_topic)
            or (not self.continues and (has_topic or bool(reading.filters.where)))
        )
        return None if is_whole or (self.names_subject and self.asks_which) else previous

    def require_enough(self, reading: Reading, base: Plan | None) -> None:
        if self.means_last_rows and (base is None or base.selection != "all"):
            raise AskBack("It cannot reuse the rows of an answer. Name the plants or genotypes.")
        if base:
            if reading == Reading():
                raise AskBack(f"What should change? {EXAMPLES}")
            return
        opens = self.asks or self.commands or not self.continues
        aims = reading.task or reading.choice.selection
        has_object = reading.by or reading.filters.where or self.asks or self.commands
        is_named = reading.measure.is_named
        is_whole = is_named and (reading.by or reading.task)
        if not (aims or (is_named and has_object)) or not (opens or is_whole):
            raise AskBack(f"Ask a whole question first. {EXAMPLES}")
        if self.refers_back and not is_whole:
            raise AskBack(f"There is no earlier answer to change. {EXAMPLES}")


def take_replaced(sentence: Sentence) -> None:
    """In 'width instead of height' the height is only what the last plan had."""
    part = (
        f"(?:{HIGH}|{LOW}|{TRAIT}|{PLANTS}|{GENOTYPES}|the|by|per|top|bottom|big|fast|ones|final"
        "|initial|mean|average|max|maximum|absolute|relative|gain|growth|rate|values?)"
    )
    sentence.take(rf"instead of(?: {part})+(?=\s*(?:[,.?!;]|$|please|show|use|give|rank))")
    if sentence.has("instead of"):
        raise AskBack("Say only what you want instead, as in 'by width instead'.")


def _take_subject(sentence: Sentence, is_follow_up: bool) -> Literal["genotype", "plant"] | None:
    # In "only the Nana plants" the noun belongs to the filter, and is not what is ranked.
    filtered = sentence.take_all(rf"(?<={LABEL})\s+(?:{PLANTS})")
    if is_follow_up:
        filtered = []
    if sentence.has(PLANTS) or filtered:
        sentence.take(f"(?:across|of|from|in|among) all (?:the )?(?:{GENOTYPES})")
    genotypes = sentence.take(GENOTYPES)
    plants = sentence.take(f"(?:individual )?(?:{PLANTS})|individually")
    if genotypes and plants and (plants.start() < genotypes.start() or plants[0][-1] not in "sS"):
        raise AskBack("It ranks plants or genotypes, not plants within genotypes. Which?")
    return "genotype" if genotypes else "plant" if plants or filtered else None


def take_scope(
    sentence: Sentence, reading: Reading, outline: Outline, base: Plan | None
) -> Reading:
    """What is ranked, and which earlier filters are lifted or widened."""
    leaves_rows = base and base.selection != "all" and reading.task not in (None, base.task)
    if leaves_rows and sentence.has("them|their|those|these"):
        raise AskBack("It cannot reuse the rows of an answer. Name the plants or genotypes.")
    picks = not base and reading.choice.selection and reading.task != "rank"
    # "Area per genotype, descending" sorts them all, and picks nothing within one.
    sorts = sentence.asked(r"desc|asc|\w+scending|(?:\w+est|high|low) (?:first|to)")
    picks = picks and (bool(reading.choice.count) or not sorts)
    if picks and sentence.has(f"(?:each|every|per) (?:{GENOTYPES})"):
        raise AskBack("It cannot pick the best within each genotype. Name one genotype.")
    # "All genotypes" lifts a filter where there is one; otherwise it says what is ranked.
    filtered = {*base.where, *base.without} if base else set()
    columns = [c for c in outline.levels if c in filtered or c not in ("genotype", "plant_id")]
    cleared = take_kinds(sentence, {c: f"(?:all|both) (?:the )?(?:{noun(c)})" for c in columns})
    adds = base and (
        sentence.take("add|includ(?:e|ing)") or sentence.asked("also|too|as well|back")
    )
    if adds and sentence.has("only|just"):
        adds = None
    by = _take_subject(sentence, base is not None)
    return replace(reading, cleared=cleared, adds=bool(adds), by=by)
