"""The rows with no server. Most come from a benchmark that can also be run alone."""

import json
import re
from collections.abc import Iterator

from benchmarks.harness.calling import Bench
from benchmarks.harness.environments import BM25S, CORE
from benchmarks.harness.process import PYTHON, run
from benchmarks.harness.table import Line, faster

_NO_STUDY = "not measured: it needs `--study`"
_METHOD = re.compile(r"(.+): (\S+ s against \S+ s), (\S+) times \(target (\d+)\)")


def install(_: Bench) -> Iterator[Line]:
    size = sum(path.stat().st_size for path in CORE.rglob("*") if path.is_file()) / 1e6
    torch = (CORE / "torch").exists()
    measured = f"{size:.0f} MB, {'with' if torch else 'no'} torch"
    yield Line("core install", measured, "under 300 MB, no torch", size < 300 and not torch)


def embedded(_: Bench) -> Iterator[Line]:
    found = json.loads(run(PYTHON, "-m", "benchmarks.embedded_judge").output)
    detail = (
        "{voirdire_seconds} s against {plain_seconds} s; the same label on {same_label} of {items}"
    )
    what = f"embedded label judge, {found['shots']} shots, against a transformers loop"
    yield faster(what, found["ratio"], found["target"], detail.format_map(found))


def generation(bench: Bench) -> Iterator[Line]:
    what = "study generation, against one-at-a-time `generate`"
    if not bench.study:
        yield Line(what, _NO_STUDY)
        return
    found = json.loads(run(PYTHON, "-m", "benchmarks.study_generation", bench.study).output)
    device = found["device"]
    detail = (
        "{ratio_on_the_same_prompts:.1f} on the same {prompts} prompts, {voirdire_seconds:.0f} s "
        "against {plain_seconds:.0f} s; the same text on {same_text}, and scores on {same_scores}; "
        "{tokens_read:.0f} tokens read and {tokens_written:.0f} written; "
        "{length_against_the_plans:.2f} times the plan's mean length"
    ).format_map(found)
    line = faster(f"{what}, on {device}", found["ratio"], 5, detail)
    if device == "cpu":
        yield line._replace(met=line.met and found["same_scores"] == found["prompts"])
    else:  # a GPU's target is for the registered model, which is fifty times this one's size
        yield Line(line.what, line.measured)
    yield Line("the same on a GPU, with the registered model", "not measured", "20 times")


def methods(bench: Bench) -> Iterator[Line]:
    if not bench.study:
        yield Line("BM25, the leakage check and the crossed bootstrap", _NO_STUDY)
        return
    command = (PYTHON, "-m", "benchmarks.study_methods", bench.study, "--large")
    for line in run(*command, env={"PYTHONPATH": str(BM25S)}).output.splitlines():
        if found := _METHOD.fullmatch(line):
            what, times, ratio, target = found.groups()
            yield faster(what, float(ratio), int(target), times)
        else:
            yield Line(*line.split(": ", 1))
