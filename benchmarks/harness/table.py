"""The table's lines, and what they were measured on."""

import os
import platform
import re
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

HEAD = "| what | measured | target | |\n|---|---|---|---|"


class Line(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        outcome = {True: "met", False: "**missed**", None: ""}[self.met]
        return f"| {self.what} | {self.measured} | {self.target} | {outcome} |"


def under(what: str, value: float, limit: float, unit: str) -> Line:
    return Line(what, f"{value:.3g} {unit}", f"under {limit:g} {unit}", value < limit)


def faster(what: str, ratio: float, target: float, detail: str) -> Line:
    return Line(what, f"{ratio:.1f} times ({detail})", f"{target:g} times", ratio >= target)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    processor = named[1] if named else platform.processor()
    return f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, {platform.system()}"


def versions(names: Iterable[str], folders: Iterable[Path | str]) -> str:
    """Those of the packages that are installed in the folders."""
    installed = {
        d.name.replace("_", "-"): d.version for d in distributions(path=[*map(str, folders)])
    }
    return ", ".join(f"{name} {installed[name]}" for name in names if name in installed)
