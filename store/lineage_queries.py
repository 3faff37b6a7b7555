"""A question to the record, in the only form in which it is ever run."""

import shlex
from datetime import date
from typing import Literal

from pydantic import Field

from phytoflow.store.lineage_records import Kind
from phytoflow.store.requests import Request

Action = Literal["runs", "show", "upstream", "downstream", "impact", "diff", "cost", "verify"]


class Query(Request):
    action: Action | None = Field(description="null if the question is none of these, or unclear.")
    subject: str | None = Field(
        default=None, description="The file, image, id, model, prompt or run."
    )
    other: str | None = Field(default=None, description="For diff, the second run.")
    kind: Kind | None = Field(
        default=None, description="For upstream and downstream, list only these."
    )
    experiment: str | None = None
    flow: str | None = None
    status: Literal["completed", "failed", "interrupted", "running"] | None = None
    since: date | None = None
    limit: int | None = Field(default=None, ge=1)
    ask_back: str | None = Field(
        default=None, description="What to ask the user, if action is null."
    )

    @property
    def command(self) -> str:
        """The same query on the command line."""
        named = self.model_dump(
            exclude={"action", "subject", "other", "ask_back"}, exclude_none=True
        )
        options = [word for name, value in named.items() for word in (f"--{name}", str(value))]
        words = filter(None, [self.action, self.subject, self.other, *options])
        return "phytoflow lineage " + shlex.join(words)
