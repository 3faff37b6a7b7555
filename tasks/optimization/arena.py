"""What a swarm needs from the thing that it improves."""

from typing import Protocol

from phytoflow.store.spaces import Design, Space
from phytoflow.store.swarms import Run


class Arena(Protocol):
    @property
    def description(self) -> str:
        """The task, for a language model."""

    @property
    def space(self) -> Space: ...

    @property
    def start(self) -> Design: ...

    def evaluate(self, design: Design, seed: int, gpu: str | None) -> Run:
        """The referee's work. Nothing that the candidate prints or claims becomes a score."""
