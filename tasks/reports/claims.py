"""A language model's words may reach the report; its figures may not."""

import re

RESULT_WORDS = (
    r"scor|\br2\b|r²|r\^2|r-squared|auc|accura|rmse|\bm[as]e\b|\bf1\b|correlat|pearson|error|varian"
    r"|improv|achiev|reach|precision|recall|sensitiv|miss|alarm|case|baseline|beat|perform|correct"
)
NUMBER = r"(?<![\w.\[{*-])"
FIGURE = rf"{NUMBER}-?(?:\d*\.\d+|\d+ ?(?:%|per ?cent))"
COUNT = (
    rf"(?<!iteration )(?<!iterations )(?<!lag )(?<!within ){NUMBER}(?!(?:19|20)\d\d\b)\d{{2,}}\b"
)
LEFT_OUT = "[A sentence with unverified figures was left out.]"


def without_figures(text: str, is_plan: bool = False) -> str:
    """A plan keeps its settings, such as a learning rate, unless the sentence speaks of results."""

    def checked(sentence: str) -> str:
        figure, count, result = (
            re.search(each, sentence, re.IGNORECASE) for each in (FIGURE, COUNT, RESULT_WORDS)
        )
        claims = result and figure if is_plan else figure or (result and count)
        return LEFT_OUT if claims else sentence

    sentences = map(checked, re.split(r"(?<=[.!?;])\s+|\n+", text.strip()))
    return re.sub(rf"({re.escape(LEFT_OUT)} ?){{2,}}", LEFT_OUT + " ", " ".join(sentences)).strip()
