"""Each call to a language model with what came of it, as examples to train on."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from phytoflow.lineage.graph import Origin, in_order_made
from phytoflow.store.artifacts import Artifacts
from phytoflow.store.lineage_records import DECISIONS, Node

OUTCOMES = {"trial": "next_trial", "assessment": "holdout"}


def _outcomes(origins: Sequence[Origin]) -> dict[str, dict[str, Any]]:
    """For each node, the nearest trial and the holdout that followed from it."""
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for each in reversed(in_order_made(origins)):
        node = each.node
        if node.kind in OUTCOMES:
            shown = {name: node.details.get(name) for name in ("metric", "score", "error")}
            found[node.id][OUTCOMES[node.kind]] = shown
        for source in each.inputs:
            found[source] |= found[node.id]
    return found


def examples(artifacts: Artifacts, origins: Sequence[Origin]) -> Iterator[dict[str, Any]]:
    by_id, outcomes = {each.node.id: each for each in origins}, _outcomes(origins)

    def content(node: Node) -> Any:
        return json.loads(artifacts.get(str(node.sha256)))

    decisions = [content(each.node) for each in origins if each.node.kind in DECISIONS]
    used = {
        decision["exchanges"][-1]["node"]
        for decision in decisions
        if decision.get("exchanges") and not decision["failure"]
    }
    replies = [(each.step, each) for each in origins if each.node.kind == "reply" and each.step]
    for step, reply in sorted(replies, key=lambda pair: pair[0].started):
        prompts = [by_id[key] for key in reply.inputs]
        prompt = next(each for each in prompts if each.node.step_id == step.id)
        template = next(
            by_id[key].node for key in prompt.inputs if by_id[key].node.kind == "template"
        )
        completion = content(reply.node)
        yield {
            "messages": [
                *content(prompt.node),
                {"role": "assistant", "content": completion["text"]},
            ],
            "role": template.name,
            "prompt_version": template.details["version"],
            "model": prompt.node.details["model"],
            "usage": completion["usage"],
            "accepted": reply.node.id in used,
            **{name: outcomes[reply.node.id].get(name) for name in OUTCOMES.values()},
            "run_id": step.run_id,
            "lineage_id": reply.node.id,
        }
