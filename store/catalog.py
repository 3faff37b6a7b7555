"""The workspace's database, and the commit point for all that is written to disk."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import (
    URL,
    Column,
    Connection,
    RowMapping,
    Select,
    Table,
    create_engine,
    inspect,
    select,
    text,
)
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.pool import NullPool

from phytoflow.store import schema
from phytoflow.store.errors import InputError

Row = Mapping[str, Any]
MAX_BOUND_VALUES = 5000


def add_rows(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    """Rows that are already there stay as they are, so two runs can make the same result."""
    if rows:
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def replace_rows(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    if rows:
        statement = insert(table)
        changes = {name: statement.excluded[name] for name in rows[0]}
        keys = list(table.primary_key)
        connection.execute(statement.on_conflict_do_update(keys, set_=changes), rows)


def add_results(connection: Connection, rows: Sequence[Row]) -> None:
    """A node that is made again, with the same content, still names the step that first made it."""
    if rows:
        statement, stored = insert(schema.nodes), schema.nodes.c
        changes = {name: statement.excluded[name] for name in rows[0]}
        differs = stored.step_id.is_(None) | stored.sha256.is_distinct_from(changes["sha256"])
        connection.execute(
            statement.on_conflict_do_update([stored.id], set_=changes, where=differs), rows
        )


class Catalog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 120},
            poolclass=NullPool,
        )
        if self._revision() != schema.REVISION:
            with FileLock(path.with_suffix(".lock")):
                self._migrate()

    def _revision(self) -> str | None:
        with self.engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        if (self._revision() or "") > schema.REVISION:
            raise InputError(self.path, "a newer phytoflow wrote this catalog", "Upgrade phytoflow")
        config = Config()
        config.set_main_option("script_location", "phytoflow.store:migrations")
        with self.transaction() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            # sqlite3 would leave DDL outside the transaction, and fail to upgrade a read lock.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def rows(self, query: Select[Any]) -> Sequence[RowMapping]:
        with self.engine.connect() as connection:
            return connection.execute(query).mappings().all()

    def rows_with(self, column: Column[Any], values: Collection[str]) -> list[RowMapping]:
        """The rows of the column's table where it holds one of `values`, however many."""
        wanted = list(values)
        return [
            row
            for start in range(0, len(wanted), MAX_BOUND_VALUES)
            for row in self.rows(
                select(column.table).where(column.in_(wanted[start : start + MAX_BOUND_VALUES]))
            )
        ]
