"""A turn is one role's decision. It is recorded with the calls behind it, and never made twice."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pydantic import BaseModel

from phytoflow.agents.team import NoUsableReplyError
from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Step
from phytoflow.store.lineage_records import Node
from phytoflow.store.studies import Exchange
from phytoflow.tasks.remembered import Kept, Wanted, remembered

Reply = TypeVar("Reply", bound=BaseModel)


class Decision(BaseModel, Generic[Reply]):
    reply: Reply | None = None
    failure: str | None = None
    exchanges: list[Exchange] = []


@dataclass(frozen=True)
class Turn:
    recorder: Recorder
    key: str
    sources: list[Node]
    exchanges: list[Exchange] = field(default_factory=list)


_turn: ContextVar[Turn] = ContextVar("turn")
current_turn = _turn.get


def take_turn(
    recorder: Recorder,
    wanted: Wanted,
    shape: type[Reply],
    decide: Callable[[], Reply],
    sources: list[Node],
) -> Kept[Decision[Reply]]:
    decision: type[Decision[Reply]] = Decision[shape]  # type: ignore[valid-type]

    def make(step: Step) -> tuple[Decision[Reply], list[Node]]:
        turn = Turn(recorder, wanted.key, sources)
        token = _turn.set(turn)
        try:
            made = decision(reply=decide(), exchanges=turn.exchanges)
        except NoUsableReplyError as error:
            made = decision(failure=str(error), exchanges=turn.exchanges)
        finally:
            _turn.reset(token)
        return made, [*sources, *recorder.known([each.node for each in turn.exchanges]).values()]

    kept = remembered(recorder, wanted, decision, make)
    for exchange in kept.value.exchanges:
        recorder.tracker.link_prompt(exchange.prompt_version)
    return kept
