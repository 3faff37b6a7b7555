"""Keep conversations in SQLite, and their plots, pictures and downloads beside it."""

import asyncio
import mimetypes
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from typing import Any

from chainlit.data.sql_alchemy import SQLAlchemyDataLayer
from chainlit.data.storage_clients.base import BaseStorageClient
from chainlit.element import Element, ElementDict
from chainlit.step import StepDict

from phytoflow.store.artifacts import write_atomically

FILES_PATH = "/kept"
# Chainlit ships no schema, and writes a column for each key of its records.
COLUMNS = {
    "users": ["identifier", "createdAt", "metadata"],
    "threads": ["createdAt", "name", "userId", "userIdentifier", "tags", "metadata"],
    "steps": [*StepDict.__annotations__],
    "elements": [*ElementDict.__annotations__],
    "feedbacks": ["forId", "threadId", "value", "comment"],
}


def _create_tables(file: Path) -> None:
    """Also adds the columns that a newer Chainlit needs."""
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("BEGIN")
        for table, columns in COLUMNS.items():
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY)")
            present = {row[1] for row in database.execute(f"PRAGMA table_info({table})")}
            for column in sorted(set(columns) - present):
                database.execute(f'ALTER TABLE {table} ADD COLUMN "{column}"')


class Files(BaseStorageClient):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder

    async def upload_file(
        self,
        object_key: str,
        data: bytes | str,
        mime: str = "application/octet-stream",
        overwrite: bool = True,
        content_disposition: str | None = None,
    ) -> dict[str, Any]:
        # Chainlit's key holds the element's name, which may be users' text.
        name = uuid.uuid4().hex + (mimetypes.guess_extension(mime) or "")
        content = data.encode() if isinstance(data, str) else data
        await asyncio.to_thread(write_atomically, self.folder / name, content)
        return {"object_key": name, "url": await self.get_read_url(name)}

    async def delete_file(self, object_key: str) -> bool:
        (self.folder / object_key).unlink(missing_ok=True)
        return True

    async def get_read_url(self, object_key: str) -> str:
        return f"{FILES_PATH}/{object_key}"

    async def close(self) -> None:
        pass


class History(SQLAlchemyDataLayer):
    """Chainlit writes from tasks that race. In turn, they keep their order and SQLite's lock."""

    def __init__(self, folder: Path) -> None:
        _create_tables(folder / "history.db")
        self.files = Files(folder / "files")
        self._turn = asyncio.Lock()
        super().__init__(
            f"sqlite+aiosqlite:///{folder / 'history.db'}",
            connect_args={"timeout": 30},
            storage_provider=self.files,
        )

    async def create_step(self, step_dict: StepDict) -> None:
        async with self._turn:
            await super().create_step(step_dict)

    async def create_element(self, element: Element) -> None:
        async with self._turn:
            await super().create_element(element)
