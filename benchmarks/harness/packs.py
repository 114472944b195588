"""Each command and its API call, on a small input and a large one, with an instant judge."""

import json
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness.calling import Bench
from benchmarks.harness.process import PYTHON, ROOT, VOIRDIRE, Cost, run
from benchmarks.harness.table import Line

SIZES = (200, 10_000)
SECTION = "01-heat-pumps"
RECEIPT = "calibration/reviewer-profiles/a/claims.json"
_VERDICT_CODES = (0, 1, 3)
_TELLING_WORDS = ("--plan", "--all-items", "run", "report")

JUDGES = """
def a(item):
    return item["judged"]

def b(item):
    return "unsupported" if len(item["claim"]) % 9 == 0 else item["judged"]

def score(entry):
    return {"reason": "A guess.", "scores": entry["guess"]}

def review(window):
    return {"findings": []}
"""
STEPS = {
    "init --pack new": "init('new')",
    "calibrate --profile a --plan": "plan('a')",
    "calibrate --profile a --all-items": "calibrate('a', all_items=True)",
    f"receipt {RECEIPT}": f"open_receipt({RECEIPT!r})",
    "verify --profile a": "verify('a')",
    "compare a b": "compare('a', 'b')",
    "probe --profile a --field claim": "probe('a', field='claim')",
    "seed --profile a": "seed(profile='a')",
    "audit claims.jsonl --kind label --expected expected --judged judged": (
        "audit('claims.jsonl', kind='label', expected='expected', judged='judged')"
    ),
    f"review {SECTION} --profile own": f"review_claims({SECTION!r}, profile='own')",
    f"review-promote {SECTION} --profile own": f"promote_review({SECTION!r}, 'own')",
    "gym run": "gym_run()",
    "gym report": "gym_report()",
}
Row = dict[str, Any]


def _grow(source: Path, target: Path, count: int, vary: Callable[[Row, int, int], Row]) -> None:
    """Repeat a file's rows. `vary` gets a row, its new number and which copy it is."""
    rows = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
    with target.open("w") as file:
        for number in range(count):
            copy, at = divmod(number, len(rows))
            print(json.dumps(rows[at] | vary(rows[at], number, copy)), file=file)


def _item(row: Row, number: int, copy: int) -> Row:
    return {
        "id": number,
        "group": f"{row['group']}-{copy}",
        "evidence": f"{row['evidence']} (Report {copy}.)",
        "judged": row["expected"] if number % 17 else "supported",
    }


def _claim(row: Row, number: int, _: int) -> Row:
    return {"claim_id": f"{row['claim_id']}{number}", "asserts": f"{row['asserts']} ({number})"}


def _entry(row: Row, number: int, _: int) -> Row:
    return {"id": number, "guess": {key: ends[number % 2] for key, ends in row["expected"].items()}}


def _build(pack: Path, count: int) -> Path:
    shutil.copytree(ROOT / "examples/research-pack", pack)
    (pack / "judges.py").write_text(JUDGES)
    label = {"kind": "label", "labels": ["supported", "unsupported"], "flag": ["unsupported"]}
    label |= {"suite": "claims.jsonl", "bars": {"recall": 0.65, "false_alarm": 0.2}}
    profiles = {name: label | {"model": f"python:judges:{name}"} for name in "ab"}
    profiles["own"] = {"kind": "review", "model": "python:judges:review"}
    (pack / "voirdire.yaml").write_text(json.dumps({"profiles": profiles}))
    demo = ROOT / "src/voirdire/suites/bundled/demo/claims.jsonl"
    _grow(demo, pack / "claims.jsonl", count, _item)
    _grow(claims := pack / "sections" / SECTION / "claims.jsonl", claims, count, _claim)
    run(VOIRDIRE, "gym", "init", "--model", "python:judges:score", cwd=pack)
    _grow(corpus := pack / "gyms/people/corpus.jsonl", corpus, count, _entry)
    return pack


def commands(bench: Bench) -> Iterator[Line]:
    """Each is a whole process. The CLI and the API have packs of their own, to share no ledger."""
    packs = [[_build(bench.scratch / f"{way}-{n}", n) for way in ("cli", "api")] for n in SIZES]
    for command, call in STEPS.items():
        measured = []
        for size, (for_cli, for_api) in zip(SIZES, packs, strict=True):
            cli = run(VOIRDIRE, *shlex.split(command), cwd=for_cli, exit_codes=_VERDICT_CODES)
            api = run(PYTHON, "-c", f"import voirdire; voirdire.{call}", cwd=for_api)
            measured.append(f"{size:,}: {_both(cli, api)}")
        first, *rest = command.split()
        name = " ".join([first, *(word for word in rest if word in _TELLING_WORDS)])
        yield Line(f"`{name}`, CPU seconds by the CLI / the API", "; ".join(measured))


def _both(cli: Cost, api: Cost) -> str:
    return f"{cli.cpu:.2f} / {api.cpu:.2f}, {max(cli.peak_mb, api.peak_mb):.0f} MB"
