"""Draw a walk through the lineage as SVG, with the sources at the top."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader

from phytoflow.lineage.graph import Origin, in_order_made
from phytoflow.store.errors import some
from phytoflow.store.lineage_records import DECISIONS, Node

WIDTH, HEIGHT, GAP, RISE, MARGIN = 220, 46, 24, 36, 70
MAX_ALIKE = 3
"""More nodes of one kind in one layer share a box."""
MAX_LABEL = 30


@dataclass
class _Box:
    nodes: list[Node]
    role: str
    x: float = 0
    y: float = 0

    @property
    def heading(self) -> str:
        kind, version = self.nodes[0].kind, self.nodes[0].details.get("version", "")
        if len(self.nodes) > 1:
            return f"{kind} × {len(self.nodes):,}"
        return f"{kind}, version {version.rpartition('/')[2]}" if version else kind

    @property
    def names(self) -> str:
        return "".join(filter(str.isprintable, some(node.name for node in self.nodes)))

    @property
    def label(self) -> str:
        score = self.nodes[0].details.get("score")
        text = self.names + ("" if score is None else f": {score:.3f}")
        if len(text) <= MAX_LABEL:
            return text
        return text[: MAX_LABEL - 1] + "…" if len(self.nodes) > 1 else "…" + text[1 - MAX_LABEL :]


def _depths(origins: Sequence[Origin]) -> dict[str, int]:
    """An input sits just above its first use, not at the top of the page."""
    depths: dict[str, int] = {}
    uses: dict[str, list[int]] = defaultdict(list)
    for each in in_order_made(origins):
        depths[each.node.id] = 1 + max((depths[source] for source in each.inputs), default=-1)
        for source in each.inputs:
            uses[source].append(depths[each.node.id])
    return {key: depth or min(uses[key], default=1) - 1 for key, depth in depths.items()}


def _role(origin: Origin) -> str:
    if not origin.distance:
        return "asked"
    return "decided" if origin.node.kind in DECISIONS else "made" if origin.step else "given"


def _curve(top: _Box, bottom: _Box) -> str:
    x1, y1, x2, y2 = top.x + WIDTH / 2, top.y + HEIGHT, bottom.x + WIDTH / 2, bottom.y
    if y2 - y1 <= RISE:
        return f"M{x1},{y1} C{x1},{y1 + RISE / 2} {x2},{y2 - RISE / 2} {x2},{y2}"
    # An edge that skips layers goes round the boxes between.
    left = top.x <= bottom.x
    x1, x2 = (top.x, bottom.x) if left else (top.x + WIDTH, bottom.x + WIDTH)
    bow = min(x1, x2) - MARGIN if left else max(x1, x2) + MARGIN
    y1, y2 = y1 - HEIGHT / 2, y2 + HEIGHT / 2
    return f"M{x1},{y1} C{bow},{y1} {bow},{y2} {x2},{y2}"


def draw(origins: Sequence[Origin]) -> bytes:
    depths = _depths(origins)
    alike: dict[tuple[int, str], list[Origin]] = defaultdict(list)
    for each in sorted(origins, key=lambda each: (each.node.kind, each.node.name)):
        alike[depths[each.node.id], each.node.kind].append(each)
    layers: dict[int, list[_Box]] = defaultdict(list)
    for (depth, _), group in alike.items():
        parts = [group] if len(group) > MAX_ALIKE else [[each] for each in group]
        layers[depth] += [_Box([each.node for each in part], _role(part[0])) for part in parts]
    widest = max(map(len, layers.values()), default=0)
    for depth, layer in layers.items():
        for place, box in enumerate(layer):
            box.x = MARGIN + (place + (widest - len(layer)) / 2) * (WIDTH + GAP)
            box.y = GAP + depth * (HEIGHT + RISE)
    boxes = [box for layer in layers.values() for box in layer]
    box_of = {node.id: box for box in boxes for node in box.nodes}
    curves = {_curve(box_of[key], box_of[each.node.id]) for each in origins for key in each.inputs}
    templates = Environment(loader=PackageLoader("phytoflow.lineage"), autoescape=True)
    return (
        templates.get_template("graph.svg")
        .render(
            boxes=boxes,
            curves=sorted(curves),
            size=(WIDTH, HEIGHT),
            width=2 * MARGIN + widest * (WIDTH + GAP) - GAP,
            height=2 * GAP + (max(layers, default=0) + 1) * (HEIGHT + RISE) - RISE,
        )
        .encode()
    )
