"""Draw with matplotlib, in one style."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.figure import Figure

Parameters = ParamSpec("Parameters")


def as_svg(draw: Callable[Parameters, Figure]) -> Callable[Parameters, bytes]:
    @wraps(draw)
    def render(*args: Parameters.args, **kwargs: Parameters.kwargs) -> bytes:
        style: dict[Any, Any] = {
            "axes.spines.right": False,
            "axes.spines.top": False,
            "font.size": 9,
            "svg.fonttype": "none",
            "svg.hashsalt": "phytoflow",
            "text.parse_math": False,  # A $ in a genotype's name is only a $.
        }
        with matplotlib.rc_context(style), warnings.catch_warnings():
            # The browser sets the text, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            file = io.BytesIO()
            draw(*args, **kwargs).savefig(file, format="svg", dpi=130, metadata={"Date": None})
        return file.getvalue()

    return render
