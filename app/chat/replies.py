"""Send an answer: its words and curves, its overlays, and then its files and suggestions."""

import asyncio
from collections.abc import Iterable
from typing import Any, ClassVar

from chainlit.action import Action
from chainlit.element import Element, ElementType, File, Image
from chainlit.message import Message

from phytoflow.chat.curves import figures
from phytoflow.chat.markdown import answer_text, literal
from phytoflow.tasks.reports.answers import Answer

SUGGESTION = "suggestion"


class Figure(Element):
    type: ClassVar[ElementType] = "plotly"


async def say(text: str, elements: Iterable[Element] = (), **metadata: Any) -> Message:
    message = Message(text, metadata=metadata)
    await message.send()  # type: ignore[no-untyped-call]
    # Given to the message, they would arrive in any order.
    for element in elements:
        await element.send(message.id)
    return message


async def offer(questions: list[str], message_id: str) -> None:
    for question in questions:
        await Action(SUGGESTION, {"question": question}, label=question).send(message_id)


async def send_answer(answer: Answer) -> None:
    drawn = await asyncio.to_thread(figures, answer.curves)
    await say(answer_text(answer), [Figure(name=name, content=drawn[name]) for name in drawn])
    for at in range(0, len(answer.overlays), 2):
        pair = answer.overlays[at : at + 2]
        sides = ["**Left** ", "**Right** "] if len(pair) == 2 else [""]
        await say(
            "\n".join(side + literal(name) for side, (name, _) in zip(sides, pair, strict=True)),
            [Image(name=name, content=jpeg, mime="image/jpeg") for name, jpeg in pair],
        )
    paths = [*sorted(answer.report.parent.glob("*.csv")), answer.report] if answer.report else []
    if paths or answer.suggestions:
        files = [File(name=path.name, path=str(path)) for path in paths]
        last = await say(f"**Run** {literal(answer.run_id)}", files, suggestions=answer.suggestions)
        await offer(answer.suggestions, last.id)
