"""What code that a language model wrote can see: Python, the toolkit and one fold. Nothing else."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from phytoflow import store, tasks
from phytoflow.store.errors import ServiceError
from phytoflow.tasks.modelling.auto_sklearn import VARIABLE

INPUT = "/input"
CODE = "/code"
SCRATCH_BYTES = 512 * 2**20
SYSTEM = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/sys/fs/cgroup",
    "/sys/devices/system/cpu",
)
INSTALL = (
    "Install version 0.7 or later with `sudo apt install bubblewrap` or "
    "`conda install -c conda-forge bubblewrap`, or pass --no-sandbox to run that code unconfined"
)


def _python() -> Iterator[Path]:
    """The parts of the installation, and not its whole folder, which may hold the user's data."""
    for prefix in {sys.prefix, sys.base_prefix}:
        yield from (Path(prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg"))
    yield from (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
    yield from (
        Path(each) for each in sys.path if each.endswith(("site-packages", "dist-packages"))
    )
    link = Path(sys.executable)
    while link.is_symlink():
        link = link.parent / link.readlink()
        yield from (link.parent, link.parent.parent / "lib")


def confined(folder: Path, mounts: Sequence[str] = (), start: str = "/tmp") -> list[str]:
    """The start of a command that has `folder` as its read-only /input, and any further mounts."""
    if not (program := shutil.which("bwrap")):
        cause = "it confines the code that a language model writes, and it is not installed"
        raise ServiceError("bubblewrap", cause, INSTALL)
    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    # With an init process between, the script's CPU time would reach nobody.
    command += ["--as-pid-1", "--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        command += ["--size", str(SCRATCH_BYTES), "--tmpfs", scratch]
    engine = filter(None, [os.environ.get(VARIABLE)])
    for path in sorted({*SYSTEM, *map(os.path.normpath, _python()), *engine}):
        command += ["--ro-bind-try", path, path]
    # An editable install links to the source, whose parent folder may hold anything.
    package = f"{CODE}/phytoflow"
    (folder / "empty").touch()
    command += ["--ro-bind", str(folder / "empty"), f"{package}/__init__.py"]
    for part in (store, tasks):
        source = Path(str(part.__file__)).resolve().parent
        command += ["--ro-bind", str(source), f"{package}/{source.name}"]
    # auto-sklearn's processes look for each other at localhost, which here is the sandbox's own.
    (folder / "hosts").write_text("127.0.0.1 localhost\n")
    command += ["--ro-bind", str(folder / "hosts"), "/etc/hosts"]
    command += [
        "--ro-bind",
        str(folder),
        INPUT,
        *mounts,
        "--remount-ro",
        "/dev",
        "--remount-ro",
        "/",
    ]
    return [*command, "--chdir", start, "--setenv", "PYTHONPATH", CODE]


def require_bubblewrap() -> None:
    """Before any model is paid for code that could not be run."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*confined(Path(folder)), sys.executable, "-c", "pass"]
        ran = subprocess.run(command, env={}, capture_output=True, text=True)
    if ran.returncode:
        raise ServiceError("bubblewrap", f"it does not work here ({ran.stderr.strip()})", INSTALL)
