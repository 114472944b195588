import json
import shutil
from pathlib import Path

import pytest

import voirdire
from tests.support.data import DATA
from tests.support.packs import invoke
from tests.support.research import flawless

ROOT = Path(__file__).parents[2]
PUBLISHED = DATA / "research-os-receipts"
STATUSES = {
    "hermes-single-pass": "comparison_only",
    "hermes-two-pass": "failed",
    "hermes-two-pass-deterministic": "failed",
    "mistral-nemo-two-pass": "conditional_pass",
}
needs_published = pytest.mark.skipif(not PUBLISHED.exists(), reason="no research-os receipts")


def rewrite(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


@pytest.fixture
def ours(research, ollama):
    ollama.script = lambda call: flawless(call) if call.repeat else {"findings": []}
    research.run("calibrate", "--profile", "hermes-two-pass", "--suite", "seeded-v1", "--runs", 3)
    return research.pack.receipt_path("hermes-two-pass", "seeded-v1")


@pytest.fixture
def theirs(ours):
    """The same figures as research-os would have written them, with no hashes or cases."""

    def strip(data):
        for key in voirdire.Receipt.model_fields.keys() - {"status"}:
            del data[key]
        if data["status"] == "conditional_pass":  # there, one clean run earns trust
            data["status"] = "trusted_baseline"

    for path in ours.parent.rglob("*.json"):
        rewrite(path, strip)
    return ours


@needs_published
def test_every_published_receipt_recomputes_to_its_status():
    paths = list(PUBLISHED.rglob("*.json"))
    assert len(paths) == 13
    for path in paths:
        result = invoke("receipt", path, "--json")
        assert result.exit_code == (json.loads(result.stdout)["status"] == "failed")
    for name, status in STATUSES.items():
        assert f": {status}" in invoke("receipt", PUBLISHED / name / "seeded-v1.json").stdout


@needs_published
def test_a_published_receipt_fills_the_summary(research):
    shutil.copytree(PUBLISHED, research.root / "calibration" / "reviewer-profiles")
    for name, status in STATUSES.items():
        research.review("--heuristic-only", "--profile", name)
        assert research.promote(name).exit_code == (status != "conditional_pass")
    assert research.active()["calibration_summary"] == {
        "fixture": "seeded-v1",
        "good_false_positive_rate": "1/5 (20%)",
        "bad_any_flag_recall": "9/13 (69%)",
        "strict_category_recall": "5/13 (38%)",
        "unsupported_claim_recall": "2/3 (67%)",
        "notes": "status=conditional_pass model=mistral-nemo:12b arch=two-pass overall=PASS "
        "decisions=4/6 unbound reviewed_by=heuristic",
    }


@pytest.mark.parametrize("maker", ["ours", "theirs"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(status="conditional_pass"), "status is conditional_pass"),
        (lambda data: data["pass_fail"].update(fp_ceiling="FAIL"), "pass_fail.fp_ceiling"),
        (lambda data: data["any_flag_recall_ratio"].update(min=1), "any_flag_recall_ratio.min"),
        (lambda data: data.update(recurring_bar_failures=["fp_ceiling"]), "recurring"),
        (lambda data: data.update(runs_count=4), "runs_count"),
        (lambda data: data.pop("good_fp_count"), "good_fp_count"),
        (lambda data: data.update(schema_version=2), "unsupported schema_version 2"),
        (lambda data: data["run_files"].reverse(), "run-003.json holds other"),
        (lambda data: data.update(run_files=3 * ["../x.json"]), "not beside it"),
    ],
)
def test_a_receipt_that_doesnt_add_up_is_refused(request, maker, change, message):
    path = request.getfixturevalue(maker)
    rewrite(path, change)
    result = invoke("receipt", path)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"voirdire: Invalid calibration receipt at {path}: ")
    assert message in result.stderr


def test_an_unbound_receipt_promotes_and_never_verifies(research, theirs):
    shutil.rmtree(theirs.parent / "runs")
    assert voirdire.open_receipt(theirs).status == "trusted_baseline"
    research.review("--profile", "hermes-two-pass")
    assert "unbound" in research.promote("hermes-two-pass").stdout
    assert research.active()["verification"] == "unbound"
    result = research.run("verify", "--profile", "hermes-two-pass", "--suite", "seeded-v1")
    assert result.exit_code == 1
    assert "carry no hashes" in result.stdout


def test_a_later_failed_run_overrules_an_unbound_receipt(research, theirs, ollama):
    ollama.script = {"findings": []}
    research.run("calibrate", "--profile", "hermes-two-pass", "--suite", "seeded-v1", "--fresh")
    research.review("--profile", "hermes-two-pass")
    assert "a later run's status is failed" in research.promote("hermes-two-pass").stderr


def test_the_example_pack(tmp_path):
    pack = shutil.copytree(ROOT / "examples" / "research-pack", tmp_path / "pack")
    result = voirdire.review_claims("01-heat-pumps", pack=pack, heuristic_only=True, progress=False)
    assert [*result.decisions.values()][3:] == ["rejected", "needs_source_repair"]


def test_a_research_os_receipt_names_the_reviewer_of_its_profile(theirs, research, ollama):
    def notes():
        assert research.promote("theirs").exit_code == 0
        return research.active()["calibration_summary"]["notes"]

    theirs.parent.rename(theirs.parent.with_name("theirs"))
    assert research.run("verify", "--profile", "theirs").exit_code == 1
    ollama.calls.clear()
    assert research.review("--profile", "theirs").exit_code == 0
    assert [call.body["model"] for call in ollama.calls] == ["hermes3:8b", "hermes3:8b"]
    assert notes().endswith(" unbound")
    research.review("--profile", "theirs", "--model", "judge")
    assert notes().endswith(" unbound reviewed_by=judge")


def test_the_quick_check_claims_no_proof(research, ollama):
    ollama.script = flawless
    quick = ("--suite", "seeded-v1", "--runs", 3)
    result = research.run("calibrate", "--profile", "hermes-two-pass", *quick)
    assert "every bar is met, over three" in result.stdout


def test_the_shipped_receipt():
    pack = ROOT / "examples" / "research-pack"
    receipt = voirdire.open_receipt(pack / "calibration/reviewer-profiles/smollm2/seeded-v1.json")
    assert (receipt.runs, receipt.items) == (3, 18)
    assert not voirdire.verify("smollm2", pack=pack, suite="seeded-v1").stale
