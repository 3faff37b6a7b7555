import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from phytoflow.store import schema
from phytoflow.store.catalog import Catalog
from phytoflow.store.errors import InputError
from phytoflow.store.hashing import digest_of
from phytoflow.store.settings import load_settings


def test_migrations_build_exactly_the_schema(workspace):
    with workspace.catalog.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.tables) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_newer_catalog_is_refused_untouched(workspace):
    path = workspace.catalog.path
    with sqlite3.connect(path) as database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer phytoflow"):
        Catalog(path)
    assert path.read_bytes() == before


def test_many_can_create_one_catalog_at_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        catalogs = list(pool.map(Catalog, [tmp_path / "catalog.db"] * 4))
    assert [catalog.rows(select(schema.runs)) for catalog in catalogs] == [[]] * 4


def test_artifacts_are_named_by_content(workspace):
    digest = workspace.artifacts.put(b"leaf")
    assert digest == digest_of(b"leaf") == workspace.artifacts.put(b"leaf")
    assert workspace.artifacts.get(digest) == b"leaf"


def test_a_part_counts_only_once_it_is_listed(workspace):
    with pytest.raises(RuntimeError), workspace.catalog.transaction() as connection:
        workspace.traits.add(connection, pd.DataFrame({"key": ["a"], "area_px": [1.0]}))
        raise RuntimeError
    assert workspace.traits.read(["a"]).empty


def test_compaction_merges_parts_and_loses_nothing(workspace):
    for number in range(20):
        column = "area_px" if number % 2 else "width_px"
        with workspace.catalog.transaction() as connection:
            workspace.traits.add(
                connection,
                pd.DataFrame({"key": [f"k{number}"], "cell": "", column: [1.0 * number]}),
            )
    workspace.traits.compact()
    assert len([path for path in (workspace.home / "traits").rglob("*") if path.is_file()]) == 1
    rows = workspace.traits.read(["k3", "k4", "absent"]).set_index("key")
    assert (len(rows), rows.area_px["k3"], rows.width_px["k4"]) == (2, 3, 4)


def test_a_variable_outranks_the_settings_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "phytoflow.toml").write_text("workers = 3\nidle_seconds = 7")
    monkeypatch.setenv("PHYTOFLOW_WORKERS", "5")
    assert (load_settings().workers, load_settings().idle_seconds) == (5, 7)
    monkeypatch.setenv("PHYTOFLOW_WORKERS", "many")
    with pytest.raises(InputError, match="PHYTOFLOW_WORKERS"):
        load_settings()
