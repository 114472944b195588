"""The fault campaign: python -m benchmarks.faults [--rounds N] [--small-disk FOLDER]"""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from tests.support.campaign import CHECKS, Rig
from tests.support.disturbances import FAULTS
from tests.support.server import FakeServer
from tests.support.workloads import WORKLOADS

_one_at_a_time = Lock()


def trials_of(name: str, faults: list[str], seeds: range, small_disk: Path | None) -> list[tuple]:
    done = []
    with FakeServer() as server, TemporaryDirectory() as scratch:
        rig = Rig(name, server, Path(scratch))
        with _one_at_a_time:  # building a pack captures the standard streams
            for route in rig.workload.routes:
                rig.template(route)
        for seed, fault in product(seeds, faults):
            folder = small_disk / "pack" if fault == "full disk" else None
            with _one_at_a_time if folder else nullcontext():
                try:
                    struck, problems = rig.try_fault(fault, seed, folder=folder)
                except AssertionError as error:
                    struck, problems = True, {"crashed": str(error)}
            for check, found in problems.items():
                print(f"{name}, {fault}, seed {seed}: {check}: {found}", file=sys.__stderr__)
            done.append((name, fault, struck, problems))
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="trials of each fault and command")
    parser.add_argument("--seed", type=int, default=0, help="the first round's")
    parser.add_argument("--fault", action="append", choices=FAULTS)
    parser.add_argument("--command", action="append", choices=WORKLOADS)
    parser.add_argument("--jobs", type=int, default=3, help="commands tried side by side")
    parser.add_argument("--small-disk", type=Path, help="a spare disk of at most 64 MiB, to fill")
    given = parser.parse_args()
    faults = [f for f in given.fault or FAULTS if given.small_disk or f != "full disk"]
    names, seeds = given.command or list(WORKLOADS), range(given.seed, given.seed + given.rounds)
    started = time.monotonic()
    with ThreadPoolExecutor(given.jobs) as pool:
        parts = pool.map(lambda name: trials_of(name, faults, seeds, given.small_disk), names[::-1])
        trials = [trial for part in parts for trial in part]
    struck = Counter((name, fault) for name, fault, did_strike, _ in trials if did_strike)
    print("| fault |", " | ".join(names), "|")
    for fault in faults:
        print(f"| {fault} |", " | ".join(str(struck[name, fault]) for name in names), "|")
    print(f"{len(trials)} trials in {time.monotonic() - started:.0f} s; {struck.total()} struck")
    failed = Counter(check for *_, problems in trials for check in problems)
    print(", ".join(f"{check}: {failed[check]}" for check in (*CHECKS, "crashed")))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
