"""Clauses that only give a reason or background, and so can be set aside in the user's sight.

A clause goes only if it has the shape of a statement or a purpose, and holds nothing that could
bear on a plan. Any other clause stays, and its unknown words make the planner ask back.
"""

import re
from collections.abc import Iterator

from phytoflow.agents.builtin.planner.dismissals import LINK, VERB, dismissals
from phytoflow.agents.builtin.planner.labels import EXCLUDING, Labels, noun
from phytoflow.agents.builtin.planner.periods import MONTH
from phytoflow.agents.builtin.planner.talk import FILLER, PEOPLE, SOON, TALK
from phytoflow.agents.builtin.planner.traits import mark_traits
from phytoflow.agents.builtin.planner.words import COUNT, GENOTYPES, LABEL, PLANTS, TRAIT, AskBack
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline

ROWS = f"(?:{PLANTS}|{GENOTYPES})"
BREAK = (
    r"[.!?;:,](?:\s+|$)|\s+[-\u2013]+\s+|\s*[\u2014()]\s*"
    r"|\s+(?=because\b|so (?:that )?(?:i|we|s?he|they)\b|(?:since|as|and|but) (?:i|we)\b"
    r"|(?:so|and) (?:please|can|could|which|what|show|give)\b|and (?:need|want|would)\b)"
)
# "Since we repotted" is a period; "since we are busy" is a reason.
STATEMENT = (
    rf"^{LINK}(?:(?:as|since) (?=(?:i|we)(?:'m|'re| am| are| need| want)))?"
    rf"(?:(?:i|we)(?:'\w+)? \w+|(?:it|there|this|that)(?:'s| (?:{VERB})) \w+"
    rf"|(?:my|our|the|a|an|some|someone|somebody|something|they|it|{PEOPLE})(?: [\w'-]+){{0,3}} "
    rf"(?:{VERB})|(?:writing|preparing|drafting|planning|putting together|working on) (?:a|my|up))"
)
PURPOSE = (
    r"^(?:because|so (?:that )?(?:i|we|s?he|they)|sorry|apologies"
    r"|as an? (?:\w+ ){0,2}(?:proxy|check)"
    r"|before (?:i|we) (?:invest|start|begin|commit|decide|submit|write|go|move|plan|order|send"
    r"|spend|do|finish|leave|forget|harvest|choose|pick|meet|present|publish|get|dive)"
    r"|to (?:help|pick|choose|select|decide|plan|prepare|justify|convince|settle|illustrate"
    r"|go (?:in|with)))"
)
# Figures of speech, whose words would otherwise look as if they bore on the plan.
FIGURATIVE = (
    r"short (?:on|of)|(?:running|ran|run) (?:out of|low on)|(?:short|out) of time|turn(?:s|ed) out"
    r"|(?:figure|figuring|work|working|sort|sorting|try|trying) out|one of (?:my|our)|in a hurry"
    r"|(?:am|'m|are|'re) not (?:sure|familiar|a \w+)|no (?:idea|expert)|at last|a while"
    r"|(?:what|which|how|where|whether) to|(?:long|busy|rough) (?:day|week)|next week"
    r"|giv(?:e|ing) a (?:talk|seminar|lecture|presentation)|only (?:have|has)|just in case"
)
BEARS = {
    "a name, number or date": rf".*(?:{LABEL}|{TRAIT}|\d).*|{COUNT}|dozen|half|couple|handful"
    rf"|{MONTH}|days?|weeks?|months?|rounds?|fortnight|yesterday|today|time|early|late|recent\w*"
    r"|(?<!^)before|after|(?<!^)since|until|till|during|while|when|once|ago|phase|stage|period",
    "a negation or a limit": rf"{EXCLUDING}|no|never|none|nor|\w+n't|cannot|only|out|aside|unless"
    r"|if|must|should|includ\w+|exclu\w+|count|restrict\w*|limit\w*|focus\w*|care|matters?|ones"
    r"|interested|meant?|refer\w*|talking|asking|thinking|(?:working|dealing) with|looking at"
    r"|switch\w*|use|using|instead|rather|subset|random\w*|except\w*"
    r"|hide|discard\w*|disregard\w*|(?:ignor|remov|dropp|omitt|skipp)ed|gone|irrelevant|outliers",
    "a comparison or an order": r"(?!(?:harv|inv|inter|sugg|requ|t|p)est\b)\w+est|best|worst|most"
    r"|least|more|less|fewer|than|top|bottom|first|last|rank\w*|sort\w*|(?<!we\s)(?<!i\s)order\w*"
    r"|compar\w+|versus|vs|against(?! (?:a|my) )|differ\w*|revers\w+|\w+scending|high\w*|low\w*"
    r"|big|small|large|short|fast|slow\w*|better|worse|above|below|dwarf\w*",
    "a measure or a task": r"gr[eo]w(?:th|s|ing)?|gain\w*|rates?|rgr|auc|average\w*|median|final"
    r"|initial|relative|ratio|percent\w*|log|units?|[mc]m|adjust\w*|correct\w*|account\w*"
    r"|confound\w*"
    r"|covariates?|normali\w+|effects?|affect\w*|herit\w+|predict\w*|plot|graph|curves?|per|each",
    "a request": r"which|what|who|whose|how|why|where|whether|you|please|wonder\w*|curious|show"
    r"|tell|give|list|to (?:know|see|look|find|get|have|measure|estimate|calculate|test)"
    r"|(?:wants?|needs?|like|love|prefer|require|looking for|asks?|asked)(?! (?:to|this|it|help"
    r"|material|candidates|parents|something|a (?:figure|slide|table|break))\b)",
    # "I am sampling flowering plants" says which plants are meant.
    "a kind of plant": r"(?!(?:the|some|my|our|few|of|these|all|pick|picking|choose|choosing|select"
    r"|selecting|harvest|harvesting|sample|sampling|cross|crossing|for|which|many"
    r"|weigh|weighing|measuring|photographing|moving|repotting|those|about)\b)"
    rf"[\w-]+ {ROWS}|{ROWS} (?:that|with|from|in|on|near|by|under|at|next)",
}
# Next to one of these, "grew" and "largest" may not be about the shoot.
UNMEASURED = (
    r"roots?|flower\w*|fruits?|seeds?|pods?|siliques?|tillers?|stems?|leaves|yield|weight|mass"
    r"|chlorophyll|lesions?|branch\w+|spikes?|ears?|tubers?|grains?|petioles?|internodes?"
    r"|data|measure\w*|readings?|scored|scores|recorded|counted"
)


def _clauses(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for gap in re.finditer(f"{BREAK}|$", text, re.IGNORECASE):
        if text[start : gap.start()].strip():
            yield start, gap.start()
        start = gap.end()


def _marked(text: str, outline: Outline) -> Sentence:
    clause = Sentence(text)
    mark_traits(clause, outline)
    return clause


def _is_background(text: str, outline: Outline) -> bool:
    clause = Sentence(text)
    if not clause.has(f"{STATEMENT}|{PURPOSE}"):
        return False
    is_figurative = clause.take(f"{FIGURATIVE}|{SOON}")
    for words in TALK:
        clause.take(words)
    # Plain talk stays where it is, since it may be the lead-in of the question.
    if not is_figurative and not clause.left(f"{FILLER} plant plants genotype genotypes"):
        return False
    columns = [noun(name) for name in outline.levels if name not in ("plant_id", "genotype")]
    return not _marked(clause.text, outline).has("|".join([*BEARS.values(), *columns]))


def _require_no_reference(aside: str, rest: Sentence, outline: Outline) -> None:
    """What is left must not lean on what was set aside."""
    pronoun = rest.has("they|them|their|ones")
    dangles = pronoun and not Sentence(rest.text[: pronoun.start()]).has(f"{ROWS}|{LABEL}")
    said, kept = Sentence(aside), _marked(rest.text, outline)
    names_trait = kept.has(TRAIT) or re.search(r"\w\(", rest.text)
    if (
        (said.has(ROWS) and (dangles or rest.has("those|these|such")))
        or rest.has(rf"(?:then|(?<!is\s)(?<!are\s)there)(?=\s*[?.])|that (?:{ROWS}|group|one)")
        or (said.has(UNMEASURED) and not names_trait)
        or (not names_trait and rest.has("(?:affects?|predicts?|by|on|for|of|is|plot) (?:it|that)"))
    ):
        raise AskBack(f"Does '{aside}' bear on the question? Ask it in one sentence.")


def set_aside(question: str, labels: Labels) -> tuple[str, str]:
    """What is left and what is set aside. `labels` has marked a copy of the question."""
    marked, outline, edits = labels.sentence.text, labels.outline, []
    for start, end, names, reason in dismissals(labels):
        edits.append((start, end, f" without {question[names]}, ", question[reason]))
        marked = marked[:start] + "," * (end - start) + marked[end:]
    background = [
        (start, end, "", question[start:end])
        for start, end in _clauses(marked)
        if _is_background(marked[start:end], outline)
    ]
    for start, end, _, _ in reversed(background):
        marked = marked[:start] + marked[end:]
    if not re.search(rf"\w|{LABEL}", marked) and not edits:
        return question, ""
    if background:
        aside = "; ".join(said for *_, said in background)
        _require_no_reference(aside, Sentence(marked), outline)
    edits = sorted(edits + background)
    for start, end, plain, _ in reversed(edits):
        question = question[:start] + plain + question[end:]
    return question, "; ".join(said.strip() for *_, said in edits)
