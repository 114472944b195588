"""Each page's examples, run from top to bottom, with every provider's address on loopback."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import pandas
import pytest
import yaml

import voirdire
from tests.support import gyms, research, studies
from tests.support.docs import PAGES, ROOT, code_blocks, commands, file_named_in
from tests.support.packs import invoke
from voirdire.suites.items import BUNDLED

CLAIMS = [
    json.loads(line) for line in (BUNDLED / "demo/claims.jsonl").read_text("utf-8").splitlines()
]
GOOD = [row for row in CLAIMS if row["expected"] == "supported"]


def model(call):
    """Right about the bundled claims, people and faults, and about nothing else."""
    if "Fault categories" in call.prompt:
        return research.flawless(call)
    if "Research: " in call.prompt:
        return gyms.assessor()(call)
    if "Review comments" in call.prompt:
        return "no idea"
    if '"rewritten"' in call.prompt:
        return {"rewritten": "Allegedly, " + re.search("Claim: (.*)", call.prompt)[1].lower()}
    if '"winner"' in call.prompt:
        return {"winner": "A" if "Answer A: right" in call.prompt else "B"}
    known = any(row["claim"] in call.prompt and row["evidence"] in call.prompt for row in GOOD)
    return {"label": "supported" if known else "unsupported"}


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0]])
        writer.writeheader()
        writer.writerows(rows)


def nothing(pack):
    pass


def starter(pack, **changes):
    voirdire.init(pack.root)
    pack.profiles = yaml.safe_load((pack.root / "voirdire.yaml").read_text("utf-8"))["profiles"]
    pack.profile("support", **changes)


def trusted(pack):
    starter(pack, reference=True, runs=3)
    pack.profile("support-mini", **pack.profiles["support"] | {"model": "openai/mini", "runs": 1})
    voirdire.calibrate("support", progress=False)


def disputed(pack):
    starter(pack)
    pack.suite([row | {"expected": "unsupported"} for row in GOOD[:2]] + CLAIMS[8:], "claims.jsonl")
    voirdire.calibrate("support", all_items=True, progress=False)


def good_items(pack):
    starter(pack)
    write_csv(pack.root / "good.csv", GOOD[:60])


def recorded_verdicts(pack):
    rows = [{"id": row["id"], "human": row["expected"], "judge": row["expected"]} for row in CLAIMS]
    write_csv(pack.root / "verdicts.csv", rows)
    write_csv(pack.root / "traffic.csv", [{"id": r["id"], "judge": r["judge"]} for r in rows])
    write_csv(pack.root / "sample.csv", [{"id": r["id"], "human": r["human"]} for r in rows[::4]])
    shutil.copy(ROOT / "tests/audit/logs/inspect.eval", pack.root / "run.eval")
    shutil.copy(ROOT / "tests/audit/logs/promptfoo.json", pack.root / "results.json")
    return {"frame": pandas.DataFrame(rows)}


def corpora(pack):
    for name in ("gerrit", "opencord"):
        studies.write_rows(pack.root / f"{name}.jsonl", studies.invented_rows(name))


@dataclass
class Example:
    prepare: Callable = nothing
    """Puts in the pack what the page takes for granted. It may return variables."""
    stand_ins: dict = field(default_factory=dict)
    """Text to replace, so that the scripted server answers in place of an embedded model."""
    skipped: tuple = ()
    """Text in the commands and blocks that can't run here."""


EXAMPLES = {
    "README.md": Example(),
    "docs/audit.md": Example(
        recorded_verdicts,
        {"llm-rubric.pass": "politeness.pass"},  # that log names its assertion
        skipped=("pydantic_evals",),  # run in tests/audit
    ),
    "docs/calibration.md": Example(skipped=("examples/wice",)),
    "docs/gym.md": Example(),
    "docs/gym-walkthrough.md": Example(
        stand_ins={"smol-135m": "openai/small", "smol-360m": "openai/large"}
    ),
    "docs/probe.md": Example(starter),
    "docs/production.md": Example(trusted),
    "docs/reports.md": Example(disputed, skipped=("view",)),  # it serves until interrupted
    "docs/review.md": Example(research.ResearchPack),
    "docs/review-calibration.md": Example(),
    "docs/seed.md": Example(good_items, skipped=("first.jsonl", " seeded.jsonl", "test.jsonl")),
    "docs/study.md": Example(
        stand_ins={
            "--example": "--example --model openai/coder",
            "example=True": 'example=True, model="openai/coder"',
        },
        skipped=(" DIR",),
    ),
    "docs/study-measurements.md": Example(corpora, skipped=("run ", "read ")),
}
RUN_ELSEWHERE = {"docs/architecture.md", "docs/models.md", "docs/reproductions.md"}


@pytest.fixture(autouse=True)
def loopback_providers(no_real_provider, server, pack, monkeypatch):
    server.script = model
    server.models = {"hermes3:8b": "d1", "mistral-nemo:12b": "d2"}
    for provider, path in (("OPENAI", "/v1"), ("GEMINI", "/v1"), ("ANTHROPIC", "")):
        monkeypatch.setenv(f"{provider}_BASE_URL", server.url + path)
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.chdir(pack.root)


def steps(page):
    """Each command, as a line, and each block of Python."""
    for language, code in code_blocks(page):
        if language == "python":
            yield language, code
        elif language == "sh":
            yield from ((language, shlex.join(arguments)) for arguments in commands(code))


def run_python(code, variables, pack):
    if name := file_named_in(code):
        pack.write(name, code)
    if "def test_" not in code:
        exec(code, variables)
        return
    path = pack.write("test_page.py", f"import pytest\n{code}")
    plugin = ["--disable-plugin-autoload", "-p", "voirdire.pytest_plugin"]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *plugin, path], check=True)


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_page_runs(page, pack):
    example = EXAMPLES[page]
    variables = {"voirdire": voirdire, "claim": GOOD[0]["claim"], "evidence": GOOD[0]["evidence"]}
    if isinstance(given := example.prepare(pack), dict):
        variables |= given
    runnable = [step for step in steps(page) if not any(s in step[1] for s in example.skipped)]
    assert runnable
    for language, code in runnable:
        for shown, stand_in in example.stand_ins.items():
            code = code.replace(shown, stand_in)
        if language == "python":
            run_python(code, variables, pack)
        else:
            result = invoke(*shlex.split(code))
            assert result.exit_code == 0, f"voirdire {code}\n{result.output}"


def test_no_page_with_examples_is_left_out():
    assert {page for page in PAGES if any(steps(page))} == {*EXAMPLES, *RUN_ELSEWHERE}


def block(page, language):
    return next(code for kind, code in code_blocks(page) if kind == language)


def test_the_python_judge_takes_its_option(pack):
    pack.write("judges.py", block("docs/models.md", "python"))
    starter(pack, model="python:judges:support", options={"threshold": 0})
    result = voirdire.calibrate("support", progress=False)
    assert (result.failures, result.metrics["recall"].value) == ({}, 0)


def test_the_pair_profile_reads_the_row_shown(pack):
    pack.write("voirdire.yaml", block("docs/pair.md", "yaml"))
    rows = [{"id": n, "question": n, "a": "right", "b": "no", "expected": "A"} for n in range(60)]
    pack.suite([json.loads(block("docs/pair.md", "json")), *rows], "pairs.jsonl")
    result = voirdire.calibrate("better", all_items=True, progress=False)
    assert (result.status, result.items) == ("conditional_pass", 61)


def test_the_own_fault_is_planted(pack):
    [code] = [code for _, code in steps("docs/seed.md") if file_named_in(code) == "faults.py"]
    pack.write("faults.py", code)
    pack.suite([{"claim": "The dose is 5 mg.", "evidence": "Give 5 mg a day."}], "doses.jsonl")
    suite = voirdire.seed("doses.jsonl", faults=["python:faults:wrong_unit"])
    assert "The dose is 5 mcg." in suite.path.read_text("utf-8")
