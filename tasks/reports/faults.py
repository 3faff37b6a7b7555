"""Why a language model's sentence about an answer may not be shown."""

import re

from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.evidence import HIGHER, LOWER, figures, names_in, ties

IN_WORDS = (
    r"\b(?:twice|half|halv\w+|doubl\w+|tripl\w+|thirds?|quarters?|\w*fold|per ?cent|dozen|\w+teen"
    r"|(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve) (?:times|of|px|pixels|[mc]m)"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundreds?|thousands?|magnitude)\b"
)
HIGHEST = (
    r"\b(?:highest|most|best|tallest|largest|biggest|greatest|widest|fastest|top|leads?|led|first"
    r"|winner|wins|won)\b"
)
LOWEST = r"\b(?:lowest|least|worst|shortest|smallest|narrowest|slowest|poorest|bottom|last)\b"
EQUAL = r"\b(?:same|equal\w*|identical|match\w+|tied|as \w+ as)\b"
NO_CLAIM = (
    r"(?i)\b(?:(?:first|last) (?:\w+ )?(?:days?|weeks?|fortnight|rounds?|images?)|at (?:least|most)"
    r"|(?:most|more|less) (?:likely|probably|replicat\w+|data|images|rounds)|(?:top|bottom)[ -]"
    r"(?:views?|camera)|le(?:ads?|d) to|as well as)\b"
)
SIZES = {"height": "tall|short", "width": "wid(?:e|er|est)|narrow", "area": "(?!)"}
"""With the adjectives that speak of the size itself, and not of its change."""


def _fault_in_order(sentence: str, answer: Answer) -> str | None:
    ranking, named = answer.tables.get("ranking"), names_in(sentence, answer.subjects)
    text = re.sub(NO_CLAIM, lambda found: " " * len(found[0]), sentence)
    claims = list(re.finditer(f"(?i)({HIGHEST})|({LOWEST})|({HIGHER})|({LOWER})|({EQUAL})", text))
    if ranking is None:
        # In "Nana was 5 px shorter under drought" the sign was checked with the figure.
        is_free = len(named) > 1 or any(
            not re.search(r"\d \S* ?$", text[: each.start()]) for each in claims
        )
        return "it ranks what was not ranked" if named and claims and is_free else None
    values = ranking.set_index("plant_id" if "plant_id" in ranking else "genotype")["value"]
    for claim in claims if named else []:
        before = [name for start, _, name in named if start < claim.start()]
        after = [name for start, _, name in named if start > claim.start()]
        own, other = values.reindex([*before[-1:], *after, ""][:2])
        holds = [own == values.max(), own == values.min(), own > other, own < other, own == other]
        is_turned = re.search(
            r"(?i)(?:\b(?:not|never|no|second|next)|n't)\b[^,;]*$", text[: claim.start()]
        )
        if is_turned or not holds[int(claim.lastindex or 1) - 1]:
            return f"the ranking does not bear out '{claim[0]}'"
    return None


def _fault_in_trait(sentence: str, formula: str) -> str | None:
    """What was gained is not how tall a plant is, and a height is not an area."""
    for trait, adjectives in SIZES.items():
        is_size = re.fullmatch(rf"(?:final|initial|mean|max|min)\(\w*{trait}\)", formula)
        beside = (
            rf"\d[^\s,]* (?:[^\s,]+ )?(?:in|of) (?:\w+ )?{trait}|{trait}(?: \w+){{0,2}}:? [-−]?\d"
        )
        if (re.search(rf"(?i)\b(?:{adjectives})(?:est|st)?\b", sentence) and not is_size) or (
            re.search(beside, sentence) and trait not in formula
        ):
            return f"its figure is not one of {trait}"
    return None


def fault_in(sentence: str, answer: Answer) -> str | None:
    names = names_in(sentence, answer.subjects)
    if loose := [each.quoted for each in ties(sentence, answer) if not each.table]:
        return f"no table has {loose[0]}"
    if {name for *_, name in names} - {owner for owner, _ in figures(sentence, answer)}:
        return "it says something of a plant or genotype, and gives no figure for it"
    if re.search(f"(?i){IN_WORDS}|significan|statistically", sentence):
        return "it has a figure in words, or a test"
    formula = answer.plan.formula if answer.plan and names else None
    return (formula and _fault_in_trait(sentence, formula)) or _fault_in_order(sentence, answer)
