"""Apply a change to a design, and tell whether anything that matters has changed."""

import ast
import re
from contextlib import suppress

from phytoflow.store.errors import some
from phytoflow.store.hashing import key_of
from phytoflow.store.spaces import Change, Design, Space, in_effect

SEEDING = re.compile(r"(?i)seed|random_?state|default_rng|prngkey")


class ChangeError(ValueError):
    """The change does not fit this design."""


def _seeded_parts(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.keyword(str(name), value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return [value] if SEEDING.search(name) else []
        case ast.Assign([target], value):
            return [value] if SEEDING.search(ast.unparse(target)) else []
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
            return arguments if SEEDING.search(name) else []
    return []


def _essence(name: str, text: str) -> str:
    """Python less its comments, its layout, its docstrings and the numbers that seed it."""
    with suppress(SyntaxError, ValueError, RecursionError):
        if name.endswith(".py"):
            tree = ast.parse(text)
            for node in ast.walk(tree):
                for inner in (each for part in _seeded_parts(node) for each in ast.walk(part)):
                    if isinstance(inner, ast.Constant) and isinstance(inner.value, int):
                        inner.value = 0
                if isinstance(body := getattr(node, "body", None), list):
                    body[:] = [
                        each
                        for each in body
                        if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
                    ]
            return ast.dump(tree)
    return re.sub(rf"(?i)((?:{SEEDING.pattern[4:]})\W+)\d+", r"\1", text.strip())


def key_of_design(design: Design) -> str:
    """Two designs with one key are one candidate, so a new seed is never a new finding."""
    values = {
        name: value if isinstance(value, str) else float(value)
        for name, value in design.parameters.items()
    }
    return key_of(values, {name: _essence(name, text) for name, text in design.files.items()})[:16]


def applied(change: Change, design: Design, space: Space) -> Design:
    for name, value in change.parameters.items():
        if name not in space or not space[name].allows(value):
            raise ChangeError(f"{name} = {value!r} is not a declared parameter and value")
    files = dict(design.files)
    for edit in change.edits:
        if edit.file not in files:
            raise ChangeError(f"{edit.file} may not be edited; these may: {some(files, 20)}")
        if edit.old and (count := files[edit.file].count(edit.old)) != 1:
            raise ChangeError(f"{edit.old[:80]!r} is in {edit.file} {count} times, and not once")
        files[edit.file] = files[edit.file].replace(edit.old, edit.new) if edit.old else edit.new
    return Design(parameters=in_effect(space, design.parameters | change.parameters), files=files)
