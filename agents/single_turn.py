"""Put one question to one role's language model, outside any study."""

from collections.abc import Callable

from phytoflow.agents.client import Client, Reply, Role
from phytoflow.agents.endpoint import Endpoint
from phytoflow.agents.turns import take_turn
from phytoflow.lineage.recorder import Recorder
from phytoflow.lineage.steps import Stage
from phytoflow.store.errors import ServiceError
from phytoflow.store.lineage_records import Node
from phytoflow.tasks.remembered import Wanted

CONSULT = Stage("plan", 1)


def consult(
    recorder: Recorder,
    model: str,
    role: Role[Reply],
    view: object,
    question: str,
    check: Callable[[Reply], str | None] = lambda _: None,
) -> tuple[Reply, Node]:
    workspace = recorder.workspace
    client = Client({role.agent: Endpoint(model, workspace.settings)})
    digest = workspace.artifacts.put(question.encode())
    kept = take_turn(
        recorder,
        Wanted(CONSULT, CONSULT.key(recorder.run.id, role.prompt), "plan", role.prompt),
        role.reply,
        lambda: client.ask(role, view, check),
        [Node(digest, "question", question[:200], digest)],
    )
    if kept.value.reply is None:
        cause = str(kept.value.failure).rstrip(".")
        raise ServiceError(model, cause, "Ask again, or pass --llm built-in")
    return kept.value.reply, kept.node
