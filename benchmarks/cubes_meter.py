"""Times one reduction of a cube and prints JSON. Both environments import it. Linux only."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path


def _megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def report(reduce: Callable[[str], tuple[int, list[float]]]) -> None:
    """Memory is the peak of the resident set, mapped pages included, less that after imports."""
    resident, start = _megabytes("VmRSS"), time.perf_counter()
    area, spectrum = reduce(sys.argv[-1])
    seconds, megabytes = time.perf_counter() - start, _megabytes("VmHWM") - resident
    print(json.dumps({"seconds": seconds, "MB": megabytes, "area": area, "spectrum": spectrum}))
