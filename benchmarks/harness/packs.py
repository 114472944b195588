"""A pack of any size with work for every command, and judges that answer at once."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness.process import ROOT, VOIRDIRE, run

SECTION = "01-heat-pumps"
JUDGES = """
def a(item):
    return item["judged"]

def b(item):
    return "unsupported" if len(item["claim"]) % 9 == 0 else item["judged"]

def score(entry):
    return {"reason": "A guess.", "scores": entry["guess"]}

def rescore(entry):
    return score(entry)

def review(window):
    return {"findings": []}
"""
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


def build_pack(pack: Path, count: int) -> Path:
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
    (found := pack / "data" / "new-entry").mkdir(parents=True)
    for name in ("enrichment", "research"):
        (found / f"{name}.json").write_text(json.dumps({"summary": "An invented entry."}))
    return pack
