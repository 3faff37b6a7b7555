"""The folder that holds a user's catalog, artifacts, traits and services."""

from functools import cached_property
from typing import TYPE_CHECKING

from phytoflow.store.artifacts import Artifacts
from phytoflow.store.errors import InputError
from phytoflow.store.settings import load_settings

if TYPE_CHECKING:
    from phytoflow.store.catalog import Catalog
    from phytoflow.store.trait_tables import TraitTables


class Workspace:
    """Its parts load on first use, so that a command imports only what it needs."""

    def __init__(self) -> None:
        self.settings = load_settings()
        self.home = self.settings.home.expanduser().resolve()
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"the workspace cannot be made ({error.strerror})"
            raise InputError(self.home, cause, "Set PHYTOFLOW_HOME to a folder of yours") from error
        self.artifacts = Artifacts(self.home / "artifacts")
        self.mlflow_uri = f"sqlite:///{self.home / 'mlflow' / 'mlflow.db'}"

    @cached_property
    def catalog(self) -> "Catalog":
        from phytoflow.store.catalog import Catalog

        return Catalog(self.home / "catalog.db")

    @cached_property
    def traits(self) -> "TraitTables":
        from phytoflow.store.trait_tables import TraitTables

        return TraitTables(self.catalog, Artifacts(self.home / "traits"))
