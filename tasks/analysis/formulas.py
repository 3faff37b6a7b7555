"""Read a formula such as `gain(height) / initial(area)`, and work out its unit and its values.

The text is parsed and then interpreted node by node. It is never executed.
"""

import ast
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
import pandas as pd

from phytoflow.store.errors import InputError, some
from phytoflow.tasks.analysis.curves import SUMMARIES, Curves, Numbers, curves_of, finite

MAX_LENGTH = 300
MAX_DEPTH = 20
MAX_EXPONENT = 4
FUNCTIONS: dict[str, np.ufunc] = {"log": np.log, "sqrt": np.sqrt, "abs": np.abs}
OPERATORS: dict[type[ast.operator], np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r'|(?P<name>"(?:[^"]|"")+"|\w+)|(?P<sign>\*\*|[-+*/^()])|\S'
)
HOW = "Use traits, numbers, + - * / ^ and brackets, as in gain(height) / initial(area)"
RAISED = {1: "", 2: "²", 3: "³", 4: "⁴"}
Powers = Mapping[str, float]
"""A unit: px²/day is {"px": 2, "day": -1}."""


def _powers(unit: str) -> Powers:
    for power, sign in RAISED.items():
        if sign and unit.endswith(sign):
            return {unit.removesuffix(sign): power}
    return {} if unit in ("", "ratio") else {unit: 1}


def _product(*factors: tuple[Powers, float]) -> Powers:
    total: dict[str, float] = {}
    for powers, exponent in factors:
        for base, power in powers.items():
            total[base] = total.get(base, 0) + power * exponent
    return {base: round(power, 9) for base, power in total.items() if round(power, 6)}


def _unit_text(powers: Powers, day: str = "day") -> str:
    def side(sign: int) -> list[str]:
        return [
            (day if base == "day" else base)
            + (RAISED[int(size)] if size in RAISED else f"^{size:.3g}")
            for base in sorted(powers, key=lambda base: base == "day")
            if (size := sign * powers[base]) > 0
        ]

    return "/".join(["·".join(side(1)) or "1", *side(-1)]) if powers else ""


def _written(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'


def _unquoted(word: str) -> str:
    return word[1:-1].replace('""', '"') if word.startswith('"') else word


def _compute(node: ast.expr, curves: Curves | None) -> Numbers:
    match node:
        case ast.Constant(int(number) | float(number)):
            return np.array(float(number))
        case ast.Name(word) if curves:
            return curves.columns[_unquoted(word)]
        case ast.UnaryOp(operand=operand):
            return -_compute(operand, curves)
        case ast.BinOp(left, sign, right):
            return finite(OPERATORS[type(sign)](_compute(left, curves), _compute(right, curves)))
        case ast.Call(ast.Name(function), [inner]) if function in FUNCTIONS:
            return finite(FUNCTIONS[function](_compute(inner, curves)))
        case ast.Call(ast.Name(summary), [inner]) if curves:
            return curves.summarise(summary, _compute(inner, curves))
    raise AssertionError(ast.dump(node))


@dataclass(frozen=True)
class Formula:
    text: str
    """In one spelling, which parses to the same formula."""
    names: tuple[str, ...]
    summaries: frozenset[str]
    powers: Powers = field(repr=False, compare=False)
    tree: ast.expr = field(repr=False, compare=False)

    @property
    def needs_span(self) -> bool:
        return self.summaries != {"final"}

    @property
    def is_plain(self) -> bool:
        """Just the final value of one name."""
        return self.text == f"final({_written(self.names[0])})"

    def unit(self, day: str = "day") -> str:
        return _unit_text(self.powers, day)

    def evaluate(self, rows: pd.DataFrame, first: float, last: float) -> "pd.Series[float]":
        """A value for each plant in `rows`; NaN where it lacks a round, or the result is undefined.

        `rows` has plant_id, view, round (from `first` to `last`), day, and a column for each name.
        """
        curves = curves_of(rows, self.names, first, last)
        with np.errstate(all="ignore"):
            return pd.Series(_compute(self.tree, curves), curves.plants, name="value")


class _Reader:
    """Rebuilds the tree from allowed nodes only, with the unit of each: None for a constant."""

    def __init__(self, text: str, units: Mapping[str, str]) -> None:
        self.text, self.units = text, units
        self.words: dict[str, str] = {}
        self.names: list[str] = []
        self.summaries: set[str] = set()

    def refusal(self, cause: str, fix: str = HOW) -> InputError:
        return InputError(f"The formula {self.text[:60]!r}", cause, fix)

    def unknown(self, word: str, kind: str, known: Collection[str]) -> InputError:
        by_case = {name.casefold(): _written(name) for name in known}
        close = [by_case[name] for name in get_close_matches(word.casefold(), by_case)]
        fix = f"Try {' or '.join(close)}" if close else f"Use one of {some(by_case.values(), 20)}"
        return self.refusal(f"there is no {kind} called {word!r}", fix)

    def token(self, found: re.Match[str]) -> str:
        match found.lastgroup:
            case "number" if math.isfinite(number := float(found[0])):
                return repr(number).removesuffix(".0")
            case "name":
                # Python sees a stand-in, so a column may be called `yield` or "dry mass (g)".
                self.words[stand_in := f"word{found.start()}"] = _unquoted(found[0])
                return stand_in
            case "sign":
                return found[0].replace("^", "**")
        raise self.refusal(f"{found[0]!r} cannot be used")

    def parse(self) -> ast.expr:
        if len(self.text) > MAX_LENGTH:
            raise self.refusal(f"it has over {MAX_LENGTH} characters", "Shorten it")
        source = " ".join(map(self.token, TOKEN.finditer(self.text)))
        try:
            return ast.parse(source, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise self.refusal("it is incomplete, or its parts are out of order") from None

    def name(self, word: str) -> str:
        alike = [name for name in self.units if name.casefold() == word.casefold()]
        if not alike:
            raise self.unknown(word, "trait or column", self.units)
        self.names.append(word if word in alike else alike[0])
        return self.names[-1]

    def read(self, node: ast.expr, summary: str, depth: int) -> tuple[ast.expr, Powers | None]:
        """`summary` is the one that the node is inside, if any."""
        if depth > MAX_DEPTH:
            raise self.refusal("it is nested too deeply", "Use fewer terms")
        match node:
            case ast.Constant(int() | float()):
                return node, None
            case ast.Name() if not summary:
                return self.call("final", node, summary, depth - 1)
            case ast.Name(stand_in):
                name = self.name(self.words[stand_in])
                return ast.Name(_written(name), ast.Load()), _powers(self.units[name])
            case ast.UnaryOp(ast.USub(), operand):
                operand, unit = self.read(operand, summary, depth + 1)
                return ast.UnaryOp(ast.USub(), operand), unit
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                left, left_unit = self.read(left, summary, depth + 1)
                right, right_unit = self.read(right, summary, depth + 1)
                node = ast.BinOp(left, sign, right)
                return node, self.combined(node, left_unit, right_unit)
            case ast.Call(ast.Name(stand_in), [inner], []):
                return self.call(self.words[stand_in].casefold(), inner, summary, depth)
        raise self.refusal("it is not plain arithmetic")

    def combined(self, node: ast.BinOp, left: Powers | None, right: Powers | None) -> Powers | None:
        if isinstance(node.op, ast.Pow):
            with np.errstate(all="ignore"):
                exponent = float(_compute(node.right, None)) if right is None else 0
            if not 0 < abs(exponent) <= MAX_EXPONENT:
                fix = f"Use a number from -{MAX_EXPONENT} to {MAX_EXPONENT}, other than 0"
                raise self.refusal("that exponent cannot be used", fix)
            return left and _product((left, exponent))
        if left is None and right is None:
            return None
        if isinstance(node.op, ast.Mult | ast.Div):
            return _product((left or {}, 1), (right or {}, -1 if type(node.op) is ast.Div else 1))
        if left is not None and right is not None and _product((left, 1), (right, -1)):
            units = " and ".join(_unit_text(each) or "a pure number" for each in (left, right))
            raise self.refusal(f"it adds or subtracts {units}", "Multiply or divide them instead")
        return right if left is None else left

    def call(
        self, function: str, inner: ast.expr, summary: str, depth: int
    ) -> tuple[ast.expr, Powers | None]:
        if function in FUNCTIONS:
            inner, unit = self.read(inner, summary, depth + 1)
            unit = unit and _product((unit, {"log": 0, "sqrt": 0.5, "abs": 1}[function]))
        elif function not in SUMMARIES:
            raise self.unknown(function, "function", [*SUMMARIES, *FUNCTIONS])
        elif summary:
            raise self.refusal(f"{function}() is inside {summary}()", "Use them side by side")
        else:
            inner, unit = self.read(inner, function, depth + 1)
            if unit is None:
                raise self.refusal(f"{function}() holds no trait")
            chosen = SUMMARIES[function]
            unit = _product((unit, chosen.trait_power), ({"day": 1}, chosen.day_power))
            self.summaries.add(function)
        return ast.Call(ast.Name(function, ast.Load()), [inner], []), unit


def parse_formula(text: str, traits: Mapping[str, str], columns: Collection[str] = ()) -> Formula:
    """`traits` gives each trait's unit; `columns` have none. A bare name means its final value."""
    reader = _Reader(text, {**traits, **{name: "" for name in columns if name not in traits}})
    tree, powers = reader.read(reader.parse(), "", 0)
    if powers is None:
        raise reader.refusal("it names no trait")
    names = tuple(dict.fromkeys(reader.names))
    return Formula(ast.unparse(tree), names, frozenset(reader.summaries), powers, tree)
