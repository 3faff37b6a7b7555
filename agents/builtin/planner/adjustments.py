"""The blocks and covariates that a question adjusts for."""

from phytoflow.agents.builtin.planner.labels import noun
from phytoflow.agents.builtin.planner.words import take_kinds
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline

ADJUSTING = (
    "(?:adjust|correct|control|controll|account|allow)(?:ed|ing)? (?:it |that |this )?for"
    "|(?:taking|take) into account|factor(?:ing)? (?:in|out)|adj\\.?(?: for)?|net of"
    "|regress(?:ing)? out"
)


def take_adjustments(sentence: Sentence, outline: Outline) -> list[str] | None:
    """None if the question says nothing of it."""
    names = sorted({*outline.levels, *outline.numbers} - {"plant_id", "view"}, key=len)[::-1]
    columns = {name: noun(name) for name in names}
    one = f"(?:the )?(?:{'|'.join(columns.values()) or '(?!)'})(?: effects?| differences)?"
    listed = f"(?:both )?{one}(?:(?:,| and|, and| \\+| &) (?:for )?{one})*"
    if sentence.take("unadjusted|(?:without|no|drop|remove) (?:the |any )?adjust(?:ments?|ing)"):
        return []
    shapes = (
        f"(?:after |while |when )?(?:{ADJUSTING}) {listed}",
        f"(?:once|after|when|with) {listed} (?:is |are |has been )?(?:accounted|adjusted"
        "|controlled|corrected) for",
        f"(?:once|after|when) {listed} (?:is|are|has been) taken into account",
        f"(?:taking|take|with) {listed} (?:taken )?into (?:account|consideration)",
        f"(?:with |include |including |add |put )?{listed} (?:included )?(?:in|to) the model",
        f"(?:removing|remove) {one}(?<=effect)s?|(?:removing|remove) the effects? of {listed}",
        f"(?:(?:add|include|including|treat|treating) )?{listed} as (?:a )?"
        "(?:covariates?|factors?|fixed effects?)",
        f"{one}[ -](?:adjusted|corrected)",
    )
    said = " ".join(match[0] for shape in shapes for match in sentence.take_all(shape))
    found = take_kinds(Sentence(said), columns)
    return sorted(found, key=lambda name: said.lower().find(name.lower())) or None
