"""What every function that runs a flow does around it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from phytoflow.api.terminal import console, progress_bars
from phytoflow.store.errors import InputError


@contextmanager
def working(out: Path, quiet: bool) -> Iterator[None]:
    from phytoflow.services.prefect_server import connected
    from phytoflow.store.workspace import Workspace

    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        cause = f"results cannot be written here ({error.strerror})"
        raise InputError(out, cause, "Choose another --out") from error
    with ExitStack() as stack:
        with nullcontext() if quiet else console(errors=True).status("Starting"):
            stack.enter_context(connected(Workspace()))
        with progress_bars(quiet):
            yield
