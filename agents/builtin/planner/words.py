"""What the parts of the planner's grammar share: its common words, marks and way to give up."""

import re

from phytoflow.agents.builtin.planner.talk import FILLER
from phytoflow.agents.builtin.sentence import NUMBER, Sentence, number

# A name that was recognised leaves one private-use character behind, so that later patterns can
# see where it stood, and never mistake its letters for words of the grammar.
LABEL = "[\ue000-\uefff]"
TRAIT = "[\uf000-\uf7ff]"
FIRST_LABEL, FIRST_TRAIT = 0xE000, 0xF000

PLANTS = "plants?|pots?|individuals?|seedlings?|specimens?"
GENOTYPES = "genotypes?|lines?|accessions?|variet(?:y|ies)|cultivars?|ecotypes?|genos?|cvs?"
TREATMENTS = "treatments?|trts?|conditions?|(?:watering )?regimes?"
LARGE_NUMBERS = {"thirty": 30, "forty": 40, "fifty": 50, "a dozen": 12}
COUNT = rf"(?:{NUMBER}|thirty|forty|fifty|a dozen)"
QUESTION = "which|what|who|whose|how|when|is|are|was|were|do|does|did"
COMMAND = (
    "show|list|give|tell|find|get|display|report|name|identify|calculate|compute|estimate|pick"
)
EXAMPLES = (
    "Try 'which 5 plants grew fastest?', 'plot height over time', 'does the treatment affect "
    "area?', 'how heritable is greenness?' or 'describe the experiment'."
)


class AskBack(Exception):
    """The question cannot be planned without a guess. The message is for the user."""


def count(text: str) -> int:
    if not (text.isascii() or text.isdecimal()):
        raise AskBack(f"Write '{text}' in digits.")
    return LARGE_NUMBERS.get(" ".join(text.lower().split())) or number(text)


def spelled(name: str) -> str:
    """A pattern for a name, however its words are joined."""
    return "[\\s_-]*".join(map(re.escape, re.split(r"[\s_-]+", name.strip()))) or "(?!)"


def take_kinds(sentence: Sentence, table: dict[str, str]) -> list[str]:
    """The rows of the table whose words were there. Earlier rows take theirs first."""
    return [kind for kind, words in table.items() if sentence.take(words)]


def rewrite(sentence: Sentence, table: dict[str, str]) -> None:
    for words, plain in table.items():
        for match in reversed(sentence.take_all(words)):
            text = sentence.text
            sentence.text = text[: match.start()] + match.expand(plain) + text[match.end() :]


def require_understood(sentence: Sentence, harmless: str = "") -> None:
    symbols = re.findall(r"""[^\w\s.,;:?!'"`()\u2013\u2014&-]""", re.sub(LABEL, "", sentence.text))
    if not (unplaced := sentence.left(f"{FILLER} {harmless}") + symbols):
        return
    # What is left may be the grammar's own rewording, which would mean nothing to the user.
    one = "|".join(rf"\w*{re.escape(each)}\w*" if each in symbols else each for each in unplaced)
    question = sentence.asked(".*")
    runs = (
        re.findall(rf"(?i)(?<!\w)(?:{one})(?: (?:{one}))*(?!\w)", question.string)
        if question
        else []
    )
    quoted = " or ".join(f"'{each}'" for each in dict.fromkeys(runs))
    cause = f"It does not know what to do with {quoted} here" if runs else "Put it another way"
    raise AskBack(f"{cause}. {EXAMPLES}")
