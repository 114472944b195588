"""Each command and its API call as whole processes, on a small input and a large one."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.harness.calling import Bench
from benchmarks.harness.packs import SECTION, build_pack
from benchmarks.harness.process import PYTHON, ROOT, VOIRDIRE, run
from benchmarks.harness.server import serving
from benchmarks.harness.table import Line

SIZES = (200, 10_000)
RECEIPT = "calibration/reviewer-profiles/a/claims.json"
_VERDICT_CODES = (0, 1, 3)
_MODELS = "python:judges:score,python:judges:rescore"
_VIEWING = (PYTHON, "-m", "benchmarks.clients.viewing")


class Step(NamedTuple):
    name: str
    cli: Sequence[object]
    api: Sequence[object]


def _step(name: str, arguments: str, call: str) -> Step:
    cli = [VOIRDIRE, *shlex.split(f"{name} {arguments}")]
    return Step(name, cli, [PYTHON, "-c", f"import voirdire; voirdire.{call}"])


STEPS = (
    _step("init", "--pack new", "init('new')"),
    _step("calibrate --plan", "--profile a", "plan('a')"),
    _step("calibrate --all-items", "--profile a", "calibrate('a', all_items=True)"),
    _step("receipt", RECEIPT, f"open_receipt({RECEIPT!r})"),
    _step("verify", "--profile a", "verify('a')"),
    _step("compare", "a b", "compare('a', 'b')"),
    _step("probe", "--profile a --field claim", "probe('a', field='claim')"),
    _step("seed", "--profile a", "seed(profile='a')"),
    _step(
        "audit",
        "claims.jsonl --kind label --expected expected --judged judged",
        "audit('claims.jsonl', kind='label', expected='expected', judged='judged')",
    ),
    _step("review", f"{SECTION} --profile own", f"review_claims({SECTION!r}, profile='own')"),
    _step("review-promote", f"{SECTION} --profile own", f"promote_review({SECTION!r}, 'own')"),
    _step("gym init", "--pack new", "gym_init(pack='new')"),
    _step("gym run", "", "gym_run()"),
    _step("gym report", "", "gym_report()"),
    _step("gym history", "", "gym_history()"),
    _step(
        "gym cross-model",
        f"--models {_MODELS} --assessor academic",
        f"gym_cross_model({_MODELS!r}, 'academic')",
    ),
    _step(
        "gym harvest",
        "new-entry --expected-academic 5-6 --data-dir data",
        "gym_harvest('new-entry', {'academic': '5-6'}, data_dir='data')",
    ),
    Step("view", (*_VIEWING, "cli"), (*_VIEWING, "api")),
)


def commands(bench: Bench) -> Iterator[Line]:
    """The CLI and the API have packs of their own, to share no ledger."""
    packs = {
        f"{size:,}": [build_pack(bench.scratch / f"{way}-{size}", size) for way in ("cli", "api")]
        for size in SIZES
    }
    for step in STEPS:
        yield _line(step.name, {size: _measure(step, *both) for size, both in packs.items()})


def studies(bench: Bench) -> Iterator[Line]:
    """On the bundled example, and on the corpora of `--study`, with a server's instant replies."""
    sources = {"example": ("--example", "example=True")}
    if bench.study:
        corpora = yaml.safe_load((bench.study / "plan.yaml").read_text("utf-8"))["corpora"]
        files = [str(bench.study / corpus["file"]) for corpus in corpora.values()]
        sources["STUDY"] = (shlex.join(f"--corpus={file}" for file in files), f"corpora={files}")
    measured: dict[str, dict[str, str]] = {}
    with serving() as server:
        for size, (flags, keywords) in sources.items():
            folders = [_folder(bench, f"study-{way}-{size}") for way in ("cli", "api")]
            init = _step(
                "study init",
                f"s {flags} --model openai/judge --base-url {server.url}",
                f"init_study('s', {keywords}, model='openai/judge', base_url={server.url!r})",
            )
            rest = [
                _step(f"study {name}", "s", f"{name.replace('-', '_')}_study('s')")
                for name in ("lock", "dry-run", "run", "read")
            ]
            for step in (init, *rest):
                measured.setdefault(step.name, {})[size] = _measure(step, *folders)
    return (_line(name, sizes) for name, sizes in measured.items())


def demo(bench: Bench) -> Iterator[Line]:
    folders = [_folder(bench, f"demo-{way}") for way in ("cli", "api")]
    yield _line("demo", {"two real models": _measure(_step("demo", "", "demo()"), *folders)})


def _folder(bench: Bench, name: str) -> Path:
    (folder := bench.scratch / name).mkdir()
    return folder


def _measure(step: Step, for_cli: Path, for_api: Path) -> str:
    env = {"PYTHONPATH": str(ROOT)}
    cli = run(*step.cli, cwd=for_cli, env=env, exit_codes=_VERDICT_CODES)
    api = run(*step.api, cwd=for_api, env=env)
    return f"{cli.wall:.1f} / {api.wall:.1f}, {max(cli.peak_mb, api.peak_mb):.0f} MB"


def _line(name: str, by_size: dict[str, str]) -> Line:
    measured = "; ".join(f"{size}: {cost}" for size, cost in by_size.items())
    return Line(f"`{name}`, seconds by the CLI / the API", measured)
