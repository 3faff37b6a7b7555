"""Which end of a ranking a question wants, and how much of it."""

from dataclasses import dataclass, replace

from phytoflow.agents.builtin.planner.measures import LOSS, SUMMARIES
from phytoflow.agents.builtin.planner.words import (
    COUNT,
    GENOTYPES,
    LABEL,
    PLANTS,
    TRAIT,
    AskBack,
    count,
    take_kinds,
)
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Selection

HIGH = "highest|most|greatest|largest|biggest|fastest|quickest|strongest|descending"
LOW = "lowest|least|smallest|tiniest|slowest|weakest|ascending"
GOOD, BAD = "best|winners?", "worst|bottom|losers?|poorest"
RANDOM = "(?:at )?random(?:ly)?(?: (?:chosen|selected|picked|sampled?))?|sampled?|subset"
FLIP = (
    "(?:flip(?:ped)?|revers(?:e|ed)|invert(?:ed)?)(?: (?:it|that|the))?(?: (?:order|ranking|list))?"
    "(?: around)?|(?:other|opposite) (?:way(?: a?round)?|end|order|direction)"
    "|the (?:opposite|reverse)"
)


@dataclass(frozen=True)
class Choice:
    selection: Selection | None = None
    count: int | None = None
    loses: bool = False
    flips: bool = False
    """Whether the order of the last answer is to be turned round."""


def _take_count(sentence: Sentence) -> int | None:
    before = (
        rf"top|{GOOD}|{BAD}|{HIGH}|{LOW}|make (?:that|it)|pick|choose|select|sample(?: of)?|random"
    )
    after = rf"(?:{LABEL} )*(?:{PLANTS}|{GENOTYPES}|top|{GOOD}|{BAD}|{HIGH}|{LOW}|{RANDOM}|instead)"
    counts = set()
    for shape in (
        rf"(?:{before})[ -]+(?:big |fast |{TRAIT} )?({COUNT})",
        rf"(?<![-.])({COUNT}) (?:of the )?{after}",
        rf"(?:which|show|show me|just|only|about) (?:the )?(?!one\b)({COUNT})",
    ):
        while match := sentence.has(shape):
            counts.add(count(match[1]))
            sentence.blank(match, match[0].replace(match[1], "", 1))
    if len(counts) > 1:
        raise AskBack("It can take one number of rows. How many?")
    return min(counts, default=None)


def _require_one_criterion(sentence: Sentence) -> None:
    """'The width of the largest plant' and 'the smallest and greenest' each have two."""
    best, quality = f"(?:{HIGH}|{LOW})", f"(big|fast|{TRAIT})"
    scratch = Sentence(sentence.text)
    others = scratch.has(
        rf"(?:of|for|how .*(?:did|do|is|are)) (?:the |top |{COUNT} )*{best} {quality}"
    )
    if others:
        before = Sentence(scratch.text[: others.start(1)].replace(others[1], ""))
        others = before.has(f"{TRAIT}|{SUMMARIES['rate']}|{SUMMARIES['gain']}|rgr|auc")
    ordered = scratch.take(f"{best}(?: {quality})? (?:to {best}|first)|descending|ascending")
    found = scratch.take_all(f"{best}(?: {quality})?(?: growing)?")
    is_pair = len(found) == 2 and sentence.has(f"{best} (?:.* )?(?:and|or|&) (?:.* )?{best}")
    if (
        others
        or len({match[1] for match in found} - {None}) > 1
        or (len(found) > 1 and not (is_pair or ordered))
        or scratch.has(rf"(?:{TRAIT}|growing)\s(?:{PLANTS})(?= (?:is|are|were|grew|ha\w+))")
    ):
        raise AskBack("It ranks by one thing at a time. Which?")


def _require_one_direction(sentence: Sentence) -> None:
    """'The 5 tallest, ascending' picks by one end and lists by the other."""
    for order, other in (("ascending", f"{HIGH}|top"), ("descending", f"{LOW}|{BAD}")):
        if sentence.has(order) and sentence.has(other):
            raise AskBack("Do you want the highest values or the lowest?")
    if sentence.has(rf"top {COUNT}(?! (?:{LOW})) .*(?:{LOW}|low)(?: \S+)? (?:first|to)"):
        raise AskBack("Do you want the highest values or the lowest?")


def take_choice(sentence: Sentence, peaks: bool) -> Choice:
    flips = bool(sentence.take(FLIP))
    sentence.take(r"very(?= (?:top|bottom|best|worst|\w+est))")
    _require_one_direction(sentence)
    choice = replace(_take_ends(sentence, peaks), flips=flips)
    if choice.selection and sentence.has("slow(?:s|ed)?"):
        raise AskBack("It cannot rank by a change of pace. Ask which grew slowest in a period.")
    return choice


def _take_ends(sentence: Sentence, peaks: bool) -> Choice:
    _require_one_criterion(sentence)
    if sentence.has(f"at (?:least|most)|most of|(?:ha(?:ve|s|d)|with) the same {TRAIT}"):
        raise AskBack("It cannot apply a threshold. Ask for a ranking instead.")
    high, low = HIGH, LOW
    if peaks:
        high, low = "latest|last|highest|descending", "earliest|soonest|first|lowest|ascending"
    number, loses = _take_count(sentence), bool(sentence.take(LOSS))
    # In "largest to smallest" and "tallest first" only the first word sets the order.
    end = f"(?:{high}|{low}|{GOOD}|{BAD}|top|high|low)"
    ends = []
    for match in sentence.take_all(rf"({end})( (?:big|fast|{TRAIT}))? (?:to {end}|first)"):
        ends.append("worst" if Sentence(match[1]).has(f"{low}|{BAD}|low") else "top")
        sentence.blank(match, match[2] or "")
    ends += take_kinds(sentence, {"top": high, "worst": low})
    if loses and ends:
        ends = ["top" if end == "worst" else "worst" for end in ends]
    elif loses:
        raise AskBack("Do you want those that lost the most, or the least?")
    judged = take_kinds(sentence, {"top": GOOD, "worst": BAD})
    if len(set(ends)) == 2:
        judged = []
    if judged and (peaks or (ends and set(judged) != set(ends))):
        raise AskBack("Do you want the highest values or the lowest?")
    # "The top 5 shortest" are the shortest.
    if sentence.take("top") and not ends:
        judged.append("top")
    wanted = {*ends, *judged}
    if sentence.take(RANDOM):
        if wanted or number is None:
            raise AskBack("For a sample, say only how many, as in '8 random plants'.")
        return Choice("sample", number)
    if len(wanted) > 1:
        sentence.take("both")
        return Choice("top_and_worst", number, loses)
    return Choice("top" if "top" in wanted else "worst" if wanted else None, number, loses)
