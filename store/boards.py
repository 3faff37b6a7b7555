"""A swarm's state in the catalog. Every change to it is one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select, update

from phytoflow.store import schema
from phytoflow.store.catalog import Catalog, add_rows
from phytoflow.store.swarms import State


class Board:
    def __init__(self, catalog: Catalog, key: str, first: State) -> None:
        """`first` is used only if the catalog has no such board yet."""
        self._catalog, self.key = catalog, key
        self._query = select(schema.boards.c.state).where(schema.boards.c.id == key)
        with catalog.transaction() as connection:
            add_rows(connection, schema.boards, [{"id": key, "state": first.model_dump_json()}])

    def read(self) -> State:
        return State.model_validate_json(self._catalog.rows(self._query)[0]["state"])

    @contextmanager
    def editing(self) -> Iterator[State]:
        with self._catalog.transaction() as connection:
            state = State.model_validate_json(
                connection.scalars(self._query.with_for_update()).one()
            )
            yield state
            own = update(schema.boards).where(schema.boards.c.id == self.key)
            connection.execute(own.values(state=state.model_dump_json()))
