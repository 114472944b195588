"""Time `voirdire audit` on 1,000,000 rows, beside the csv or json module merely parsing them.

    python benchmarks/audit_rows.py [--rows N] [CASE ...]

Exits 1 if a case takes over 10 s or 1 GB for each million rows.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SECONDS, BYTES = 10, 10**9
LABEL = "--kind label --expected label --judged verdict --flag bad"
CASES = {
    "label": f"rows.csv {LABEL}",
    "label-jsonl": f"rows.jsonl {LABEL}",
    "label-groups-slices": f"rows.csv {LABEL} --group source --by topic",
    "label-joined": f"rows.csv {LABEL} --expected-from labels.csv",
    "label-corrected": "rows.csv --kind label --expected sampled --judged verdict --corrected",
    "score": "rows.csv --kind score --expected rating --judged score",
    "score-continuous": "rows.csv --kind score --expected rating --judged exact",
    "pair": "rows.csv --kind pair --expected better --judged first --swapped second",
}


def write_files(folder: Path, count: int) -> None:
    """Unique ids, groups of four, ten topics, and 1% of verdicts missing."""
    import numpy as np

    random = np.random.default_rng(0)

    def noisy(truth: np.ndarray, names: list[str]) -> np.ndarray:
        said = np.where(random.random(count) < 0.15, 1 - truth, truth)
        return np.array([*names, ""])[np.where(random.random(count) < 0.01, 2, said)]

    truth, rating = random.integers(0, 2, count), random.integers(0, 11, count)
    exact = (rating + random.normal(0, 2, count)).clip(0, 10)
    lost = random.random(count) < 0.01
    labels = np.array(["good", "bad"])[truth]
    columns = {
        "id": [f"item-{number}" for number in range(count)],
        "source": np.arange(count) // 4,
        "topic": random.integers(0, 10, count),
        "label": labels,
        "sampled": np.where(random.random(count) < 0.001, labels, ""),
        "verdict": noisy(truth, ["good", "bad"]),
        "rating": rating,
        "score": np.where(lost, None, exact.round().astype(int)),
        "exact": np.where(lost, None, exact),
        "better": np.array(["A", "B"])[truth],
        "first": noisy(truth, ["A", "B"]),
        "second": noisy(truth, ["A", "B"]),
    }
    cells = {name: np.asarray(column).tolist() for name, column in columns.items()}
    for name, names in (("rows.csv", list(cells)), ("labels.csv", ["id", "label"])):
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([names, *zip(*map(cells.get, names), strict=True)])
    with (folder / "rows.jsonl").open("w") as file:
        for item, label, verdict in zip(cells["id"], cells["label"], cells["verdict"], strict=True):
            print(json.dumps({"id": item, "label": label, "verdict": verdict}), file=file)


def parse_seconds(path: Path) -> float:
    start = time.process_time()
    with path.open(newline="") as file:
        deque(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file), maxlen=0)
    return time.process_time() - start


def audit(arguments: str, folder: Path) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and peak bytes."""
    command = [sys.executable, "-m", "voirdire", "audit", *arguments.split(), "--json"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    millions, missed = max(1, options.rows / 1e6), False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_files, folder, options.rows).result()
        parsing = {file: parse_seconds(folder / file) for file in ("rows.csv", "rows.jsonl")}
        print("| case | wall s | CPU s | CPU ÷ parsing alone | peak MB |\n|---|---|---|---|---|")
        for case in options.cases or CASES:
            wall, cpu, peak = audit(CASES[case], folder)
            ratio = cpu / parsing[CASES[case].split()[0]]
            print(
                f"| {case} | {wall:.1f} | {cpu:.1f} | {ratio:.1f} | {peak / 1e6:.0f} |", flush=True
            )
            missed |= wall > SECONDS * millions or peak > BYTES * millions
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
