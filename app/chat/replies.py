"""Send an answer: its words and curves, its overlays, and then its files and suggestions."""

from collections.abc import Iterable
from typing import Any, ClassVar

from chainlit.action import Action
from chainlit.element import Element, ElementType, File, Image
from chainlit.message import Message

from phytoflow.chat.curves import figures
from phytoflow.chat.markdown import answer_text, listed, literal, remarks
from phytoflow.tasks.reports.answers import Answer
from phytoflow.tasks.reports.overlays import contact_sheet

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


async def send_findings(answer: Answer) -> None:
    drawn = figures(answer.curves, answer.leaders)
    await say(answer_text(answer), [Figure(name=name, content=drawn[name]) for name in drawn])


async def send_the_rest(sent: Answer, answer: Answer) -> None:
    """In few parts, since the page draws the whole conversation again for each."""
    if not answer.report:
        return
    later = answer.notes[len(sent.notes) :], answer.commentary[len(sent.commentary) :]
    captions = [name for name, _ in answer.overlays]
    text = [
        remarks(*later),
        listed("The overlays, row by row", captions),
        f"**Run** {literal(answer.run_id)}",
    ]
    sheets = [contact_sheet([jpeg for _, jpeg in answer.overlays])] if captions else []
    paths = [*sorted(answer.report.parent.glob("*.csv")), answer.report]
    elements = [
        *(
            Image(name="overlays", content=sheet, mime="image/jpeg", size="large")
            for sheet in sheets
        ),
        *(File(name=path.name, path=str(path)) for path in paths),
    ]
    last = await say("\n\n".join(filter(None, text)), elements, suggestions=answer.suggestions)
    await offer(answer.suggestions, last.id)
