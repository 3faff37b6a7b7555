"""The contracts that both backends fill."""

from typing import Protocol

from phytoflow.agents.memory import AnalystView, EngineerView, FinalView, PaperView, ScientistView
from phytoflow.store.studies import Candidate, Critique, PaperNotes, Proposal, Recommendation


class NoUsableReplyError(Exception):
    """A role's replies broke its contract, even when told how. The study goes on."""


class Team(Protocol):
    @property
    def backends(self) -> dict[str, str]:
        """What plays each role."""

    @property
    def is_free(self) -> bool:
        """Whether it decides at once, and so may be asked to wind up when the time is over."""

    def read(self, view: PaperView) -> PaperNotes: ...
    def propose(self, view: AnalystView) -> Proposal: ...
    def code(self, view: EngineerView) -> Candidate: ...
    def critique(self, view: ScientistView) -> Critique: ...
    def recommend(self, view: FinalView) -> Recommendation: ...
