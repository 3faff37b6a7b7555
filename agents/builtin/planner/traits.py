"""The traits that a question names, also by an adjective such as 'tallest'."""

from phytoflow.agents.builtin.planner.words import FIRST_TRAIT, TRAIT, AskBack, rewrite, spelled
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline
from phytoflow.tasks.sensors.registry import SENSORS

SHARE = "(?:share|fraction|proportion|percentage)"
MATTER = "(?:tissue|pixels|leaves|foliage)"
SYNONYMS = {
    **{
        f"{colour}_share": f"{colour}(?: {MATTER})? {SHARE}|{SHARE} of {colour}(?: {MATTER})?"
        + (f"|{colour}(?:ness| {MATTER})?" if colour in ("purple", "brown") else "")
        for colour in ("green", "yellow", "purple", "brown")
    },
    "fv_fm": "(?:maximum )?quantum (?:yield|efficiency)|photosynthetic efficiency",
    "leaf_temperature": "(?:leaf |canopy )?temp(?:erature)?s?",
    "wi": "water index",
    "red_edge_position": "red edge",
    "root_length": "(?:total )?root lengths?|length of (?:the |their )?roots?",
    "root_depth": "rooting depth|depth of (?:the |their )?roots?",
    "root_diameter": "root thickness",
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
CAMERAS = {
    "rgb": ("colour photos", "rgb|visible"),
    "root": ("root scans", "root"),
    "pointcloud": ("point clouds", "3d|point ?cloud"),
    "thermal": ("thermal images", "thermal"),
    "fluorescence": ("fluorescence images", "fluorescence"),
    "hyperspectral": ("hyperspectral images", "(?:hyper|multi)?spectral"),
}
"""By modality: what its files are called, and the words for it in 'thermal area'."""
SIZES = ("hull_area", "area", "height", "width")
FULL_NAMES = {
    "fv ?/? ?fm": "fv_fm",
    "normali[sz]ed difference vegetation index": "ndvi",
    "(?:leaf |canopy )?temperature difference(?! between)": "temperature_difference",
    "green(?:[ /:-]|[ -]to[ -])red ratio": "green_red",
    "(?:crop )?water[ -]stress index": "cwsi",
}
"""Names that hold a word of the grammar. Fv/Fm is no ratio of the medians of Fv and Fm."""
BECOMING = "(?:get|gets|getting|got|gr[eo]w|grows|growing|bec[oa]me|becoming|turn(?:ed|ing)?)"
AT_A_PACE = r"(?= (?:the |at the )?(?:most|least|fastest|slowest|quickest))"
PLAIN = {
    # The adverb carries the direction: "most slowly" is the lowest rate.
    "most slow(?:ly)?|least (?:quickly|rapid(?:ly)?|fast)": "slowest",
    "most (?:quickly|rapid(?:ly)?)|least slow(?:ly)?": "fastest",
    "more slowly": "less fast",
    "less slowly": "more fast",
    "how slowly": "how fast",
    r"slowly|slow(?= grow|\W*$)": "slowest",
    rf"{BECOMING} (?:more )?(purple|brown){AT_A_PACE}": r"gained \1",
    rf"{BECOMING} (?:warmer|hotter){AT_A_PACE}": "gained leaf temperature",
    rf"{BECOMING} (taller|wider|greener|yellower|rounder|bigger|larger){AT_A_PACE}": r"gained \1 ^",
    rf"(?<=how\smuch\s)(taller|wider|bigger|larger)(?= .* {BECOMING}\W*$)": r"gained \1 ^",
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
    "(?:hottest|warmest)(?: leaves)?": "highest leaf temperature",
    "(?:coolest|coldest)(?: leaves)?": "lowest leaf temperature",
    "hotter|warmer": "more leaf temperature",
    "cooler|colder": "less leaf temperature",
    "longer roots?": "more root length",
    "shorter roots?": "less root length",
    "deepest roots?": "highest root depth",
    "shallowest roots?": "lowest root depth",
    "thickest roots?": "highest root diameter",
    "(?:thinnest|finest) roots?": "lowest root diameter",
    "purplest": "most purple",
    "brownest": "most brown",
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
    "taller": "more height",
    "shorter": "less height",
    "wider": "more width",
    "narrower": "less width",
    "(green|yellow|round)er": r"more \1ness",
    "bigger|larger": "more big",
    "smaller": "less big",
    "faster|quicker": "more fast",
    "slower": "less fast",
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


def _words(name: str) -> str:
    return "|".join(filter(None, [f"{spelled(name)}s?", SYNONYMS.get(name)]))


def _has(outline: Outline, modality: str) -> bool:
    return SENSORS[modality].traits[-1].word in outline.traits


def _name_sizes(sentence: Sentence, outline: Outline) -> None:
    """The first modality's area is just `area`, and those of the others have a prefix."""
    for modality, (_, camera) in CAMERAS.items():
        for size in SIZES if _has(outline, modality) and sentence.has(camera) else ():
            name = f"{modality}_{size}" if f"{modality}_{size}" in outline.traits else size
            said = f"(?:{camera}) {spelled(size)}|{spelled(size)} (?:in|from) (?:the )?(?:{camera})"
            if (modality, size) not in (("pointcloud", "area"), ("pointcloud", "hull_area")):
                rewrite(sentence, {f"(?:{said})(?: (?:images?|scans?|camera))?": name})


def require_measured(sentence: Sentence, outline: Outline) -> None:
    """With its own traits marked, a trait that is left is one that the experiment lacks."""
    for modality, (files, camera) in CAMERAS.items():
        if _has(outline, modality):
            continue
        named = [each.word for each in SENSORS[modality].traits if sentence.has(_words(each.word))]
        if named or sentence.has(f"(?:{camera}) {TRAIT}"):
            what = f"The trait {named[-1]}" if named else "That"
            raise AskBack(
                f"{what} needs {files}, and this experiment has none. {traits_hint(outline)}"
            )


def mark_traits(sentence: Sentence, outline: Outline) -> list[str]:
    """Replaces each trait by a mark, and gives their names as a formula writes them."""
    found: list[str] = []

    def mark(name: str, words: str) -> None:
        written = name if name.isidentifier() else f'"{name}"'
        unit = "px|pixels" if outline.traits.get(name, "").startswith("px") else "(?!)"
        unit = "mm[2²]?" if outline.traits.get(name, "").startswith("mm") else unit
        unit = "°?c|celsius" if outline.traits.get(name) == "°C" else unit
        pattern = (
            rf"(?:(?:plant|shoot|canopy|rosette|leaf(?= area)) )?(?:{words})(?: in (?:{unit}))?"
        )
        for match in sentence.take_all(pattern):
            found.extend([] if written in found else [written])
            sentence.blank(match, chr(FIRST_TRAIT + found.index(written)))

    rewrite(sentence, PLAIN)
    _name_sizes(sentence, outline)
    # Longer names go first, so that "hull area" is not "area"; a user's column beats a synonym.
    names = sorted([*outline.numbers, *outline.traits], key=len, reverse=True)
    for name in names:
        if name not in ("area", "height", "root_length") or name in outline.numbers:
            mark(name, f"{spelled(name)}s?{UNIT}")
    for name, words in SYNONYMS.items():
        if name in outline.traits:
            mark(name, f"{words}|{name}s?{UNIT}")
    return found
