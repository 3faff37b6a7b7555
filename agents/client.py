"""Ask a role: fit its prompt to the model, record the call, and validate and repair the reply."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from phytoflow.agents.endpoint import Completion, Endpoint, Message, PromptTooLongError
from phytoflow.agents.prompting import MOST_COMPACT, render, source_of
from phytoflow.agents.team import NoUsableReplyError
from phytoflow.agents.turns import current_turn
from phytoflow.lineage.steps import Chat, Stage, Step
from phytoflow.store.errors import InputError, ServiceError
from phytoflow.store.lineage_records import Node
from phytoflow.store.settings import Settings
from phytoflow.store.studies import Exchange
from phytoflow.tasks.remembered import Wanted, remembered

Reply = TypeVar("Reply", bound=BaseModel)
ASK = Stage("llm", 1)
REPAIRS = 2
CHARACTERS_PER_TOKEN = 3
QUOTED_BACK = 1500


@dataclass(frozen=True)
class Role(Generic[Reply]):
    """All that a role is: who plays it, a file in prompts/, and the shape of its reply."""

    agent: str
    prompt: str
    reply: type[Reply]


def parse(completion: Completion, shape: type[Reply]) -> Reply:
    """Models put fences and thoughts around their JSON, and real line breaks in its strings."""
    if completion.cut_off:
        raise ValueError("the reply was cut off at the length limit; be much briefer")
    text = completion.text.rpartition("</think>")[2]
    try:
        return shape.model_validate(
            json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))[0]
        )
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise ValueError("; ".join(faults)) from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not one JSON object ({error})") from error


def client_for(models: Mapping[str, str], settings: Settings, max_cost: float | None) -> "Client":
    """`models` gives each agent's."""
    endpoints = {model: Endpoint(model, settings) for model in models.values()}
    if max_cost and (unpriced := [name for name, each in endpoints.items() if not each.is_priced]):
        raise InputError(
            "--max-cost", f"the price of {unpriced[0]} is not known", "Use --max-tokens"
        )
    return Client({agent: endpoints[model] for agent, model in models.items()})


class Client:
    def __init__(self, endpoints: Mapping[str, Endpoint]) -> None:
        self.endpoints = endpoints

    def _complete(
        self, role: Role[Reply], view: object, template: Node, repair: list[Message], step: Step
    ) -> tuple[Completion, list[Node]]:
        endpoint, schema = self.endpoints[role.agent], role.reply.model_json_schema()
        for compact in range(MOST_COMPACT + 1):
            messages = [
                {"role": "system", "content": render("system", schema=json.dumps(schema))},
                {"role": "user", "content": render(role.prompt, view=view, compact=compact)},
                *repair,
            ]
            size = sum(len(message["content"]) for message in messages) / CHARACTERS_PER_TOKEN
            if size > endpoint.prompt_tokens and compact < MOST_COMPACT:
                continue
            try:
                completion = endpoint.complete(messages, schema)
            except PromptTooLongError:
                continue
            usage, turn = completion.usage, current_turn()
            step.metrics |= {"llm_calls": 1, "tokens": usage.tokens} | (
                {} if usage.cost is None else {"cost_usd": usage.cost}
            )
            digest = turn.recorder.workspace.artifacts.put(json.dumps(messages, indent=1).encode())
            prompt = Node(
                ASK.key(turn.key, digest),
                "prompt",
                f"{role.prompt} prompt",
                digest,
                {"model": endpoint.model},
            )
            step.chat = Chat(
                endpoint.model, messages, completion.text, completion.prompt_tokens, usage.tokens
            )
            return completion, [step.made(prompt, template, *turn.sources)]
        raise ServiceError(
            endpoint.model,
            "even the shortest prompt is too long for it",
            "Use a model with a context of 8,000 tokens or more",
        )

    def ask(
        self, role: Role[Reply], view: object, check: Callable[[Reply], str | None] = lambda _: None
    ) -> Reply:
        """`check` says what is wrong with a reply that has the right shape."""
        turn, repair, fault = current_turn(), list[Message](), None
        template = turn.recorder.use_template(role.prompt, source_of(role.prompt))
        for attempt in range(1 + REPAIRS):
            wanted = Wanted(ASK, ASK.key(turn.key, attempt), "reply", f"{role.prompt} reply")
            kept = remembered(
                turn.recorder,
                wanted,
                Completion,
                partial(self._complete, role, view, template, repair),
            )
            prompt = turn.recorder.sources_of(kept.node)[0]
            turn.exchanges.append(
                Exchange(
                    role=role.prompt,
                    model=self.endpoints[role.agent].model,
                    prompt_version=template.details["version"],
                    prompt=str(prompt.sha256),
                    reply=str(kept.node.sha256),
                    node=kept.node.id,
                    usage=kept.value.usage,
                )
            )
            try:
                reply = parse(kept.value, role.reply)
                if not (fault := check(reply)):
                    return reply
            except ValueError as error:
                fault = str(error)
            repair = [
                {"role": "assistant", "content": kept.value.text[:QUOTED_BACK] or "(nothing)"},
                {
                    "role": "user",
                    "content": (
                        f"That reply cannot be used: {fault}. Send the whole JSON object again, "
                        "corrected."
                    ),
                },
            ]
        raise NoUsableReplyError(
            f"The {role.agent} gave no usable reply in {1 + REPAIRS} tries: {str(fault)[:300]}."
        )
