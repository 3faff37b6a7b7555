"""The built-in reader of papers. It extracts frequent terms, and claims of a cause."""

import re
from collections import Counter
from collections.abc import Iterator

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from phytoflow.agents.memory import PaperView
from phytoflow.store.studies import Link, PaperNotes
from phytoflow.tasks.framing.words import words

ACADEMIC = frozenset(
    "study result figure fig table data using used based shown showed value different "
    "analysis method supplementary http https www doi org model number level total mean "
    "predict plant effect function".split()
)
UNTELLING = ENGLISH_STOP_WORDS | ACADEMIC
CAUSES = (
    r"(?:increas|decreas|reduc|affect|influenc|caus|driv|determin|promot|limit|favou?r|alter|"
    r"induc)(?:es|s|ed)|leads? to|led to|results? in|resulted in"
)
FOLLOWS = (
    r"(?:is|are|was|were) (?:\w+ly )?(?:caused|driven|affected|influenced|determined|explained|"
    r"induced) by|depends? on|due to|(?:in|de)creas\w+ (?:with|as)|(?:associated|correlated) with"
)
CLAIM = re.compile(rf"(.+?)\b(?:({FOLLOWS})|{CAUSES})\b(.+)")
PHRASE_WORDS = 9
MAX_VARIABLES = 30
MAX_LINKS = 25


def terms(text: str) -> list[str]:
    return [
        word for word in words(text) if len(word) > 2 and word.isalpha() and word not in UNTELLING
    ]


def _links(sentences: list[str]) -> Iterator[Link]:
    for sentence in sentences:
        found = CLAIM.match(sentence)
        if not found or re.search(r"\b(no|not|neither|whether|if|without)\b", sentence):
            continue
        before = " ".join(re.split(r"[,;:]|\bthat\b", found[1])[-1].split()[-PHRASE_WORDS:])
        after = " ".join(re.split(r"[,;:(]|\.$", found[3])[0].split()[:PHRASE_WORDS])
        # "The effects induced by stress" and "water-limited" have the verb, but make no claim.
        adjectival = re.match(r"(by|to|in|as|from)\b", after) or re.search(
            r"(-|\b(were|was|is|are|the|a))$", before
        )
        if terms(before) and terms(after) and not adjectival:
            yield Link(cause=after, effect=before) if found[2] else Link(cause=before, effect=after)


def read(view: PaperView) -> PaperNotes:
    prose = " ".join(re.sub(r"(?s)```.*?```|(?<=[a-z])-\n", "", view.text).split())
    sentences = [
        each for each in re.split(r"(?<=[.!?])\s+(?=[A-Z])", prose) if 30 < len(each) < 500
    ]
    counts = Counter(terms(prose))

    def typical(text: str) -> float:
        return sum(counts[term] for term in set(terms(text))) / (10 + len(text.split()))

    leading = sorted(sentences, key=typical, reverse=True)[:2]
    links = sorted(_links(sentences), key=lambda link: -typical(f"{link.cause} {link.effect}"))
    return PaperNotes(
        summary=" ".join(leading) or prose[:300] or view.title,
        variables=[term for term, _ in counts.most_common(MAX_VARIABLES)],
        links=links[:MAX_LINKS],
    )
