"""Questions about earlier runs, which belong to another agent."""

from phytoflow.agents.builtin.planner.choices import HIGH, LOW
from phytoflow.agents.builtin.planner.words import GENOTYPES, PLANTS, spelled
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline

WORK = "(?:runs?|analys[ie]s|stud(?:y|ies)|jobs?|quer(?:y|ies)|questions?)"
OUTPUT = (
    "(?:results?|tables?|figures?|plots?|graphs?|charts?|rankings?|numbers?|estimates?|answers?"
    "|reports?|values|outputs?|masks?)"
)
MADE = "(?:made|produced?|computed|calculated|generated?|derived|created?|obtained)"
SURE = (
    r"provenance|lineage|audit (?:trail|log)|(?:run|analysis|job|query) (?:history|logs?|ids?)"
    rf"|history of (?:\w+ )?{WORK}|(?:past|previous|earlier|prior|recent|what|which|many) "
    r"(?:analyses|questions|studies|runs|jobs|queries)|"
    r"(?:have|has|did) (?:i|we|anyone|anybody|someone|you) (?:already |ever )?"
    r"(?:run|ran|ask(?:ed)?|analy[sz]ed?)|(?:what|everything) (?:i|we)(?:'ve| have)? (?:already )?"
    r"(?:ran|run|asked|done|did)|what(?:'s| has) been run|(?:which|what) (?:\w+ ){0,2}(?:model"
    r"|version"
    rf"|parameters|settings|software|code)|went into|how (?:was |were )?(?:that|this|these|those)"
    rf" .*{MADE}|how (?:was|were) the"
    rf" .*{MADE}|how did you (?:get|make|compute|calculate|produce|arrive at)|who (?:ran|launched"
    rf"|requested)|(?:which|what) (?:run|job|analysis)|(?:used|behind|fed into|trace) .*(?:that"
    rf"|this"
    rf"|those|last|previous|earlier) (?:\w+ )?{OUTPUT}|where .*{OUTPUT} .*from"
    r"|(?:gpu|cpu|compute|node)[ -](?:hours|time|usage)|how much compute"
)
LIKELY = (
    r"costs?|tokens|c[oa]mes? from|(?:my|our|all|the|failed|completed|list|show|two|of"
    r"|last) runs|(?:have|did) (?:i|we) spen[dt]|(?:last|previous|latest"
    r"|that|earlier|recent|yesterday's) (?:\w+ )?(?:run|analysis|job)|this (?:run|job)"
)
# "Sequencing costs a lot, so name the tallest lines" is not about what a run cost.
ASKS_FOR_ROWS = (
    rf"{HIGH.replace('most|', '')}|{LOW}|tallest|shortest|widest|greenest|top|rank"
    rf"|plot(?= \w+ over)"
    rf"|which (?:\w+ )?(?:{PLANTS}|{GENOTYPES})|repeat|redo|same|(?:water|seed|energy) costs?"
)


def is_lineage(sentence: Sentence, outline: Outline) -> bool:
    if any(sentence.has(spelled(name)) for name in outline.numbers):
        return bool(sentence.has(SURE) and sentence.has(WORK))
    return bool(sentence.has(SURE) or (sentence.has(LIKELY) and not sentence.has(ASKS_FOR_ROWS)))
