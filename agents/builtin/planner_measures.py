"""What a question measures: its traits, the summary of each over time, and their arithmetic."""

import re
from dataclasses import dataclass

from phytoflow.agents.builtin.planner_words import (
    FIRST_TRAIT,
    GENOTYPES,
    LABEL,
    TRAIT,
    AskBack,
    rewrite,
    spelled,
    take_kinds,
)
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline

SYNONYMS = {
    "hull_area": "(?:convex )?hull(?: area| size)?",
    "bbox_height": "bounding box height",
    "hue_sd": "hue (?:variation|variability|standard deviation)",
    "area": "(?:(?:total|projected|leaf|shoot|canopy|rosette) )*(?:areas?|sizes?)",
    "height": "tall",
    "width": "wide",
    "compactness": "compact|solidity",
    "roundness": "circular(?:ity)?",
    "greenness": "green",
    "yellowness": "yellow",
    "hue_mean": "hue",
    "saturation_median": "(?:colou?r )?saturation|saturated",
    "lightness_median": "lightness|brightness",
}
PLAIN = {
    r"area under (?:the )?((?:\w+ ){0,3}?)(?:growth )?curves?": r"auc \1",
    r"(?:grew|grown?) (?:to be )?(?:the )?(tallest|widest|largest|biggest)": r"\1",
    "tallest|shortest|widest|broadest|narrowest|greenest|yellowest|roundest": r"\g<0> ^",
    r"tallest \^": "highest height",
    r"shortest \^": "lowest height",
    r"(?:wid|broad)est \^": "highest width",
    r"narrowest \^": "lowest width",
    r"(green|yellow|round)est \^": r"highest \1ness",
    "(how|most|least|more|less) round": r"\1 roundness",
    "taller|shorter": "more height",
    "wider|narrower": "more width",
    "(green|yellow|round)er": r"more \1ness",
    "bigger|larger|smaller": "more big",
    "faster|slower|quicker": "more fast",
    "(fast|slow|quick)est": r"\1est fast",
    "(larg|bigg|small|tini)est": r"\1est big",
    "increasing order": "ascending order",
    "decreasing order": "descending order",
    "both (?:ends|extremes)": "highest and lowest",
}
UNIT = r"(?:_(?:px|mm|cm)2?|_ratio|_deg|_lab|_dn)?"
MOMENT = r"(?: (?:imaging )?(?:time ?point|round|day|date|image|photo|measurement|session))"
SPURT = "(?:peak|max(?:imum|imal)?|fastest) (?:fast )?growth(?: rate)?|growth (?:peak|spurt)"
SUMMARIES = {
    "auc": "auc|integral|integrated",
    "rgr": "rgrs?|relative (?:growth )?rates?(?: of (?:growth|increase))?|relative growth",
    "rate": "agrs?|(?:absolute )?(?:growth |expansion )?(?:rates?|speed)|fast|quickly|rapid(?:ly)?"
    "|slow(?:s|ed)?(?: down)?|slowly|per day|daily",
    "gain": r"(?:total |net |absolute )?(?:gain(?:s|ed|ing)?|increas(?:e[sd]?|ing)|growth)"
    "|changes? in|grew|grow(?:s|ing|ers?)?|grown(?! (?:in|under|at|with))|put(?:s|ting)? on"
    "|added|expan(?:ded|sion)",
    "max": "max(?:imum|imal)?|peak",
    "min": "min(?:imum|imal)?",
    "initial": f"(?:initial(?:ly)?|starting|baseline|original){MOMENT}?|first{MOMENT}|at first"
    "|(?:at|in) the (?:very )?(?:start|beginning|outset)|(?:when )?(?:imaging|the experiment) "
    "(?:started|began)|to (?:begin|start) with|(?:where they )?started(?: out| off)?",
    "final": f"(?:final(?:ly)?|current(?:ly)?|end ?point){MOMENT}?|last{MOMENT}|at harvest"
    "|at the (?:very )?end|end(?:ed)? up|right now|end of(?: the)? (?:experiment|trial)",
    "mean": "(?:time )?(?:averaged?|mean|avg)",
}
SUMMARY = "final|initial|mean|max|min|gain|rate|rgr|auc|peak_day"
LOSS = "los(?:t|e|es|s|ing)|shr[aiu]nk(?:age)?|decreased?|declined?|dropped|drop in"
OPERATORS = {
    "/": r"divided by|(?:relative|in proportion) to|normali[sz]ed (?:by|to|for)|per unit(?: of)?"
    "|as a (?:fraction|proportion) of",
    "*": "times|multiplied by",
    "-": "minus",
    "+": "plus",
}
GROUP_MEAN = (
    rf"on average|(?:{GENOTYPES}) (?:means?|averages?)|(?:average|mean)(?= {TRAIT} "
    rf"(?:(?:of|for|per|by|in) )(?:(?:each|every|the) )?(?:{GENOTYPES}|treatment|{LABEL}))"
)


@dataclass(frozen=True)
class Measure:
    """A whole formula, or the parts of a simple one. A part that was not said is None."""

    trait: str | None = None
    summary: str | None = None
    formula: str | None = None
    implies_area: bool = False
    """It spoke of size or growth without saying of what."""

    @property
    def is_named(self) -> bool:
        return bool(self.trait or self.formula or self.implies_area)

    def written(self) -> str | None:
        trait = self.trait or ("area" if self.implies_area else None)
        return self.formula or (f"{self.summary or 'final'}({trait})" if trait else None)


def take_typed_formula(sentence: Sentence, outline: Outline) -> str | None:
    term = r"""\(*-?(?:\w+\((?:"[^"]*"|\w+\([^()]*\)|[^()"])*\)|\d+(?:\.\d+)?)\)*"""
    for match in re.finditer(rf"(?<![\w.]){term}(?: *(?:\*\*|[-+*/]) *{term})*", sentence.text):
        if re.search(rf"\b(?:{SUMMARY})\(", match[0]):
            known = {*outline.traits, *outline.numbers}
            for quoted, name in re.findall(r'"([^"]*)"|\b([^\W\d]\w*)\b(?!\()', match[0]):
                if not {quoted or name, re.sub(f"{UNIT}$", "", name, count=1)} & known:
                    raise AskBack(f"There is no trait '{quoted or name}'. {traits_hint(outline)}")
            sentence.blank(match)
            return match[0]
    return None


def traits_hint(outline: Outline) -> str:
    return f"The traits include {', '.join([*list(outline.traits)[:8], *outline.numbers[:4]])}."


def mark_traits(sentence: Sentence, outline: Outline) -> list[str]:
    """Replaces each trait by a mark, and gives their names as a formula writes them."""
    found: list[str] = []

    def mark(name: str, words: str) -> None:
        written = name if name.isidentifier() else f'"{name}"'
        unit = "px|pixels" if outline.traits.get(name, "").startswith("px") else "(?!)"
        unit = "mm[2²]?" if outline.traits.get(name, "").startswith("mm") else unit
        pattern = (
            rf"(?:(?:plant|shoot|canopy|rosette|leaf(?= area)) )?(?:{words})(?: in (?:{unit}))?"
        )
        for match in sentence.take_all(pattern):
            found.extend([] if written in found else [written])
            sentence.blank(match, chr(FIRST_TRAIT + found.index(written)))

    rewrite(sentence, PLAIN)
    # Longer names go first, so that "hull area" is not "area"; a user's column beats a synonym.
    names = sorted([*outline.numbers, *outline.traits], key=len, reverse=True)
    for name in names:
        if name not in ("area", "height"):
            mark(name, f"{spelled(name)}s?{UNIT}")
    for name, words in SYNONYMS.items():
        if name in outline.traits:
            mark(name, f"{words}|{name}s?{UNIT}")
    return found


def _simple(sentence: Sentence, traits: list[str], peaks: bool) -> Measure:
    named = {traits[ord(match[0]) - FIRST_TRAIT] for match in sentence.take_all(TRAIT)}
    if len(named) > 1:
        raise AskBack(f"One trait at a time: {' or '.join(sorted(named))}?")
    size = sentence.take(r"big|(?<=how\s)large")
    kinds = ["peak_day"] * peaks + take_kinds(sentence, SUMMARIES)
    grows = {"peak_day", "auc", "rgr", "rate", "gain"} & set(kinds)
    # "Average growth rate" and "increased fastest" are each one summary.
    kinds = [k for k in kinds if k == kinds[0] or k not in ("mean", "gain", "rate")]
    if len(kinds) > 1:
        raise AskBack(f"One summary at a time: {' or '.join(kinds)}?")
    return Measure(min(named, default=None), min(kinds, default=None), None, bool(size or grows))


def take_peak_day(sentence: Sentence) -> bool:
    """The day of the fastest growth, which is not the fastest rate."""
    if not sentence.has("when|days?|dates?|tim(?:e|ing)|earliest|latest|soonest|first|last"):
        return False
    words = rf"(?:(?:day|date|time|timing) of (?:the |its |their )?)?(?:{SPURT})|peak[ _]day"
    if sentence.has("earliest|latest|soonest") and sentence.has("growth|grow"):
        words += "|peak(?:s|ed)?"
    if sentence.has("when|(?:what|which) day"):
        words += "|(?:grow|grew|growing) (?:the )?fastest fast"
    if not sentence.take(words):
        return False
    sentence.take("when|(?:what|which) day|hits?")
    return True


def take_measure(sentence: Sentence, traits: list[str], peaks: bool) -> Measure:
    operators = dict(OPERATORS)
    operators["/"] += rf"|(?<={TRAIT})\s*(?:/|over|per)\s*(?=(?:\w+ )?{TRAIT})"
    if sentence.take("ratios?"):
        operators["/"] += rf"|to(?= (?:\w+ )?{TRAIT})|(?<={TRAIT})\s*:"
        if not sentence.has(operators["/"]):
            raise AskBack("A ratio of what to what?")
    found = [(sign, m) for sign, words in operators.items() for m in sentence.take_all(words)]
    if not found:
        return _simple(sentence, traits, peaks)
    sign, operator = found[0]
    halves = [
        Sentence(sentence.text[: operator.start()]),
        Sentence(sentence.text[operator.end() :]),
    ]
    adjacent = re.search(f"{TRAIT}$", halves[0].text) and re.match(TRAIT, halves[1].text)
    left, right = (_simple(half, traits, False) for half in halves)
    sentence.text = " ".join(half.text for half in halves)
    if adjacent and not (left.summary and right.summary):
        # In "initial height to width ratio" the one summary may belong to both traits.
        shared = left.summary or right.summary
        if shared not in (None, "initial", "final"):
            raise AskBack("Type it as a formula, such as gain(height) / final(area).")
        left, right = Measure(left.trait, shared), Measure(right.trait, shared)
    if left.summary and not left.is_named:
        left = Measure(right.trait, left.summary, None, right.implies_area)
    if right.summary and not right.is_named:
        right = Measure(left.trait, right.summary, None, left.implies_area)
    if len(found) > 1 or peaks or not (left.is_named and right.is_named):
        raise AskBack("Type it as a formula, such as gain(height) / initial(area).")
    return Measure(formula=f"{left.written()} {sign} {right.written()}")
