"""Measured traits, in immutable Parquet parts that the catalog lists."""

from collections.abc import Collection
from pathlib import Path

import duckdb
import pandas as pd
from filelock import FileLock
from sqlalchemy import Connection, delete, select

from phytoflow.store import schema
from phytoflow.store.artifacts import Artifacts
from phytoflow.store.catalog import Catalog, add_rows

SMALL_PART_ROWS = 10_000
MAX_SMALL_PARTS = 16


class TraitTables:
    """Each row has a `key`, the id of its image's node in the lineage, and a `cell`, or ""."""

    def __init__(self, catalog: Catalog, parts: Artifacts) -> None:
        self._catalog, self._parts = catalog, parts
        # Keeps compaction from deleting a part that another process is reading.
        self._lock = FileLock(parts.folder.with_suffix(".lock"))

    def add(self, connection: Connection, rows: pd.DataFrame) -> str:
        """Write a part, which counts only once the transaction on `connection` commits."""
        digest = self._parts.put(rows.to_parquet(index=False))
        add_rows(connection, schema.trait_parts, [{"sha256": digest, "rows": len(rows)}])
        return digest

    def _intact_and_damaged(self) -> tuple[list[str], list[str]]:
        listed = [row["sha256"] for row in self._catalog.rows(select(schema.trait_parts.c.sha256))]
        damaged = [digest for digest in listed if not self._parts.is_intact(digest)]
        return [digest for digest in listed if digest not in damaged], damaged

    def read(self, keys: Collection[str]) -> pd.DataFrame:
        """The rows of a part that was changed or lost are left out."""
        with self._lock:
            return self._query(self._intact_and_damaged()[0], keys)

    def damaged(self, keys: Collection[str]) -> tuple[int, list[Path]]:
        """How many parts there are and, if a row for `keys` is missing, the damaged ones."""
        with self._lock:
            intact, damaged = self._intact_and_damaged()
            whole = not damaged or self._query(intact, keys)["key"].nunique() == len(set(keys))
        return len(intact + damaged), [] if whole else list(map(self._parts.path, damaged))

    def compact(self) -> None:
        column = schema.trait_parts.c
        with self._lock:
            listed = self._catalog.rows(select(column.sha256).where(column.rows < SMALL_PART_ROWS))
            if len(listed) <= MAX_SMALL_PARTS:
                return
            small = [row["sha256"] for row in listed if self._parts.is_intact(row["sha256"])]
            rows = self._query(small)
            with self._catalog.transaction() as connection:
                connection.execute(delete(schema.trait_parts).where(column.sha256.in_(small)))
                merged = self.add(connection, rows)
            for digest in set(small) - {merged}:
                self._parts.path(digest).unlink()

    def _query(self, digests: list[str], keys: Collection[str] | None = None) -> pd.DataFrame:
        if not digests:
            return pd.DataFrame({"key": [], "cell": []})
        paths = [str(self._parts.path(digest)) for digest in digests]
        with duckdb.connect() as database:
            rows = database.read_parquet(paths, union_by_name=True, hive_partitioning=False)
            if keys is not None:
                wanted = database.from_df(pd.DataFrame({"key": list(keys)}, dtype=object))
                rows = rows.set_alias("parts").join(wanted.set_alias("wanted"), "key", how="semi")
            # Two runs at once may both have measured an image.
            return pd.DataFrame(rows.df()).drop_duplicates(["key", "cell"])
