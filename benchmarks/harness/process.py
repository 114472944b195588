"""What a command costs, as the operating system counts it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PYTHON = Path(sys.executable)
VOIRDIRE = PYTHON.with_name("voirdire")
_RSS_UNITS_PER_MB = 10**6 if sys.platform == "darwin" else 10**6 / 1024


class Cost(NamedTuple):
    cpu: float
    """User and system seconds, over all threads."""
    wall: float
    peak_mb: float
    output: str = ""


def run(
    *command: object,
    cwd: Path = ROOT,
    env: Mapping[str, str] | None = None,
    exit_codes: Collection[int] = (0,),
) -> Cost:
    """A child's peak memory starts from its parent's, so the harness imports nothing large."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            words, cwd=cwd, env={**os.environ, **(env or {})}, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        complaints = errors.read()
        # A crash exits 1, as a judge that failed does.
        if child.returncode not in exit_codes or (child.returncode and "Traceback" in complaints):
            said = output.read()[-2000:] + complaints[-2000:]
            raise RuntimeError(f"{' '.join(words)} exited with {child.returncode}:\n{said}")
        peak = usage.ru_maxrss / _RSS_UNITS_PER_MB
        return Cost(usage.ru_utime + usage.ru_stime, wall, peak, output.read())


def typical(costs: Iterable[Cost]) -> Cost:
    """The median of each figure."""
    cpu, wall, peak, _ = zip(*costs, strict=True)
    return Cost(median(cpu), median(wall), median(peak))
