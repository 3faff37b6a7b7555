"""Stages say how far they are; whoever called them decides how to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]
_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Progress:
    def __init__(self, activity: str, total: int) -> None:
        self._activity, self._total, self._done = activity, total, 0
        self._listener = _listener.get()
        self.advance(0)

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        if self._listener and self._total:
            self._listener(self._activity, self._done, self._total)
