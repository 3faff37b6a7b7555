"""The traits that a question names, also by an adjective such as 'tallest'."""

from phytoflow.agents.builtin.planner.words import FIRST_TRAIT, rewrite, spelled
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline

SYNONYMS = {
    "fv_fm": "(?:maximum )?quantum (?:yield|efficiency)|photosynthetic efficiency",
    "leaf_temperature": "(?:leaf |canopy )?temperatures?",
    "cwsi": "crop water stress index",
    "hull_volume": "volumes?",
    "hull_area": "(?:convex )?hull(?: area| size)?",
    "bbox_height": "bounding box height",
    "hue_sd": "hue (?:variation|variability|standard deviation)",
    "area": "(?:(?:total|projected|leaf|shoot|canopy|rosette) )*(?:areas?|sizes?)",
    "height": "tall|stature",
    "width": "wide",
    "compactness": "compact|solidity",
    "roundness": "circular(?:ity)?",
    "greenness": "green",
    "yellowness": "yellow",
    "hue_mean": "hue",
    "saturation_median": "(?:colou?r )?saturation|saturated",
    "lightness_median": "lightness|brightness",
}
BECOMING = "(?:get|gets|getting|got|gr[eo]w|grows|growing|bec[oa]me|becoming|turn(?:ed|ing)?)"
AT_A_PACE = r"(?= (?:the |at the )?(?:most|least|fastest|slowest|quickest))"
PLAIN = {
    # The adverb carries the direction: "most slowly" is the lowest rate.
    "most slow(?:ly)?|least (?:quickly|rapid(?:ly)?|fast)": "slowest",
    "most (?:quickly|rapid(?:ly)?)|least slow(?:ly)?": "fastest",
    "(more|less|how) slowly": r"\1 fast",
    "slowly|slow(?= grow)": "slowest",
    rf"{BECOMING} (taller|wider|greener|yellower|rounder|bigger|larger){AT_A_PACE}": r"gained \1 ^",
    rf"{BECOMING} (shorter|narrower|smaller){AT_A_PACE}": r"lost \1 ^",
    r"(?:tall|short)er \^": "height",
    r"(?:wid|narrow)er \^": "width",
    r"(green|yellow|round)er \^": r"\1ness",
    r"(?:bigg|larg|small)er \^": "big",
    r"(yellow|green)ed(?: up)?": r"gained \1ness",
    "(?:shot|shoot|shooting) up|elongat(?:ed|ing|ion)": "height gain",
    "widen(?:ed|ing)": "width gain",
    "longest roots?": "highest root length",
    "shortest roots?": "lowest root length",
    "longest(?= perimeter)": "highest",
    "shortest(?= perimeter)": "lowest",
    "hottest|warmest": "highest leaf temperature",
    "coolest|coldest": "lowest leaf temperature",
    "deepest roots?": "highest root depth",
    "brightest": "highest lightness",
    "darkest": "lowest lightness",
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
    "order of increasing|by increasing": "ascending order",
    "order of decreasing|by decreasing": "descending order",
    "increasing order|(?<=,\\s)increasing$": "ascending order",
    "decreasing order|(?<=,\\s)decreasing$": "descending order",
    "(?:both|the two|the) (?:ends|extremes)|either (?:end|extreme)": "highest and lowest",
}
UNIT = r"(?:_(?:px|mm|cm)2?|_ratio|_deg|_lab|_dn|_c|_nm)?"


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
