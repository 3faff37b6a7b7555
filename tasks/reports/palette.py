"""The colours and the labels of figures."""

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#882255", "#332288")
GREY = "#b5b5b5"


def short(name: object, most: int = 32) -> str:
    text = str(name)
    return text if len(text) <= most else "…" + text[1 - most :]
