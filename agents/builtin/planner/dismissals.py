"""'X had a problem, so leave it out': an exclusion whose pronoun means the label just named."""

import re
from collections.abc import Iterator

from phytoflow.agents.builtin.planner.labels import LIST, Labels, noun
from phytoflow.agents.builtin.planner.periods import MONTH
from phytoflow.agents.builtin.planner.traits import mark_traits
from phytoflow.agents.builtin.planner.words import COUNT, GENOTYPES, PLANTS, QUESTION, TRAIT
from phytoflow.agents.builtin.sentence import Sentence

VERB = (
    r"is|are|was|were|has|have|had|will|got|gets|looks?|looked|seems?|seemed|went|fell|broke|died"
    r"|failed|leaked|flooded|dried|wilted|crashed|arrived|starts?|costs?|keeps?|kept|thinks?|said"
    r"|says|suspects?|noticed|mentioned|came|comes|took|ran|snapped|tipped|toppled|rotted|\w+n't"
)
LINK = r"(?:(?:so|and|but|ok|okay|well|sorry|also|now|hi|just|apparently|unfortunately) )*"
DISMISSAL = re.compile(
    rf"(?:^|(?<=[.!?;:,]))\s*{LINK}(?:(?:i|we) (?:think|know|suspect) )?(?P<reason>"
    rf"(?P<before>[\w '-]*?)(?P<names>{LIST}(?P<rows> +(?:{PLANTS})\b)?)(?P<after>[\w '-]*?))"
    r"(?<! )[\s,.;:\u2013\u2014-]+(?:(?:so|and|please|just|can you|could you|let's|we should) +)*"
    r"(?:(?:leave|take|throw|keep|filter|cut)(?= \w+(?: \w+)? out\b)|ignore|drop|exclude|skip"
    r"|remove|omit|discard|disregard|(?:don't|do not) (?:include|count|use)) "
    r"(?P<pronoun>it|them|both|th(?:at|is) (?!out\b)(?P<noun>\w+))\b(?: out)?"
    r"(?:,? (?:and then|and|then)\b)?",
    re.IGNORECASE,
)
# In "B1 had a dead plant, drop it" and "P10 has a bad image, drop it" less than the label is meant.
RIVALS = (
    rf"{TRAIT}|{COUNT}|\d+|{MONTH}|{PLANTS}|{GENOTYPES}|images?|photos?|pictures?|frames?|values?"
    "|days?|dates?|points?|rounds?|weeks?|readings?|measurements?|leaf|leaves|but|if|some|few"
    "|half of"
    r"|next to|beside|neighbou?r\w*|outliers|(?:not|don't|never|won't)$"
)


def _means_the_label(match: re.Match[str], labels: Labels) -> bool:
    before, after = match["before"].strip().lower(), match["after"].strip()
    named = labels.within(match["names"])
    is_plural = len(named) > 1 or bool(match["rows"])
    if is_plural != (match["pronoun"].lower() in ("them", "both")):
        return False
    reason = Sentence(f"{before} {after}")
    mark_traits(reason, labels.outline)
    if reason.has(RIVALS) or Sentence(before).has(f"^(?:{QUESTION})|only|rank|show|list|plot"):
        return False
    if match["noun"] and not re.fullmatch(f"one|{noun(named[0][0])}", match["noun"], re.I):
        return False
    if before in ("", "the"):
        return bool(Sentence(after).has(f"^(?:both |all )?(?:{VERB})"))
    return not is_plural and bool(reason.has(VERB)) and bool(match["noun"] or not after)


def dismissals(labels: Labels) -> Iterator[tuple[int, int, slice, slice]]:
    """Where each starts and ends, and where its labels and its reason stand."""
    text = labels.sentence.text
    for match in DISMISSAL.finditer(text):
        if _means_the_label(match, labels):
            # A mark is one character, and the rest of its label is the gap after it.
            names, reason = (
                slice(match.start(part), len(text) - len(text[match.end(part) :].lstrip(" ")))
                for part in ("names", "reason")
            )
            yield match.start(), match.end(), names, reason
