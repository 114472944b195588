"""How long `voirdire gym report` takes on 10,000 scored entries, from start to exit.

The floor is a process that imports numpy and scipy.special and parses the same corpus with `json`.
Run it from the checkout as `python -m benchmarks.gym_report`.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import voirdire

ENTRIES = 10_000
REPEATS = 5
FLOOR = "import json, sys, numpy, scipy.special; [json.loads(line) for line in open(sys.argv[1])]"
ASSESSOR = """
import random

def score(entry):
    scores = {key: min(10, max(0, round(random.gauss(x, NOISE)))) for key, x in entry["x"].items()}
    return {"reason": entry["research"]["summary"], "scores": scores}
"""


def scored_gym(pack: Path) -> Path:
    """The people gym grown to size, with two versions of all five assessors."""
    corpus = voirdire.gym_init(pack=pack, model="python:noisy:score") / "corpus.jsonl"
    people = [json.loads(line) for line in corpus.read_text("utf-8").splitlines()]
    with corpus.open("w") as file:
        for number in range(ENTRIES):
            entry = people[number % len(people)]
            midpoints = {name: sum(ends) / 2 for name, ends in entry["expected"].items()}
            print(json.dumps(entry | {"id": f"entry-{number}", "x": midpoints}), file=file)
    for noise in (2, 1):
        (pack / "noisy.py").write_text(f"NOISE = {noise}\n{ASSESSOR}")
        voirdire.gym_run(pack=pack, progress=False)
    return corpus


def seconds(*command: object, edited: Path | None = None) -> tuple[float, float]:
    """The median wall and CPU time."""
    times = []
    for _ in range(REPEATS):
        if edited:
            edited.write_bytes(edited.read_bytes() + b"\n")
        started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        times.append((time.perf_counter() - started, cpu))
    return median(wall for wall, _ in times), median(cpu for _, cpu in times)


def measure(pack: Path, corpus: Path) -> None:
    report = (Path(sys.executable).with_name("voirdire"), "gym", "report", "--pack", pack)
    floor, _ = seconds(sys.executable, "-c", FLOOR, corpus)
    print(f"floor: {floor:.2f} s")
    for name, edited in (("report", None), ("first report after a corpus edit", corpus)):
        wall, cpu = seconds(*report, edited=edited)
        print(f"{name}: {wall:.2f} s ({cpu:.2f} s of CPU), {wall / floor:.1f} times the floor")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        measure(Path(folder), scored_gym(Path(folder)))
