import pytest

import voirdire
from tests.support.research import SECTION, claim, claim_id, finding, flawless

ACCEPTED = "accepted_for_synthesis"
PRESET = {"general_model": "judge", "review_window": 20, "reviewer_options": {"seed": 1}}
QUICK = ("--suite", "seeded-v1")


@pytest.fixture
def calibrated(research, ollama):
    """The preset `p` has passed the quick check and reviewed the section."""
    research.settings(review_profiles={"p": PRESET})
    ollama.script = flawless
    assert research.run("calibrate", "--profile", "p", *QUICK).exit_code == 0
    assert research.review("--profile", "p").exit_code == 0
    return research


def refusal(research, *flags, profile="p", code=1):
    before = research.files()
    result = research.promote(profile, *flags)
    assert (result.exit_code, research.files()) == (code, before)
    return result.stderr


def test_a_verified_promotion(calibrated, ollama):
    calls = len(ollama.calls)
    assert calibrated.promote("p", "--reason", "It passed.").exit_code == 0
    active = calibrated.active()
    assert (active["active_profile"], active["verification"]) == ("p", "verified")
    assert active["promotion_reason"] == "It passed."
    assert active["calibration_summary"]["bad_any_flag_recall"] == "13/13 (100%)"
    assert active["calibration_summary"]["notes"] == (
        "status=conditional_pass model=judge arch=two-pass overall=PASS decisions=4/6"
    )
    assert calibrated.read(f"audits/{SECTION}-review.json") == calibrated.stored("p")
    assert (calibrated.status(), len(ollama.calls)) == ("gated", calls)
    assert voirdire.promote_review(
        SECTION, "p", pack=calibrated.root, bump_section_status=True
    ).section_reviewed
    assert calibrated.status() == "reviewed"


def test_calibration_and_review_send_the_same_settings(calibrated, ollama):
    def settings(call):
        return call.body["model"], call.body["options"], call.body["messages"][0]

    assert [*map(settings, ollama.calls[:2])] == [*map(settings, ollama.calls[2:])]


def test_an_older_review_wins_once_promoted(research, ollama):
    ollama.script = {"findings": [finding(claim_id(1))]}
    research.review("--model", "judge", "--profile", "strict")
    research.review("--heuristic-only", "--profile", "default")
    assert research.effective()[0] == ACCEPTED
    assert "unverified" in research.promote("strict", "--reason", "short").stdout
    assert research.effective()[0] == "needs_scope_repair"
    active = research.active()
    assert (active["verification"], active["calibration_summary"]) == ("unverified", None)
    assert len(active["promotion_reason"]) >= 8
    research.review("--heuristic-only")
    assert research.effective()[0] == "needs_scope_repair", "default is no longer active"


def test_flags_change_the_summary_and_nothing_else(calibrated, ollama):
    calibrated.promote("p", "--good-fp", "0/9")
    summary = calibrated.active()["calibration_summary"]
    assert {key: value for key, value in summary.items() if value} == {
        "good_false_positive_rate": "0/9"
    }
    ollama.script = {"findings": []}
    calibrated.run("calibrate", "--profile", "p")
    assert "its status is failed" in refusal(calibrated, "--good-fp", "0/9")
    assert "seeded-v2.json" in refusal(calibrated)


def test_a_comparison_or_an_unfinished_exam_vouches_for_nothing(calibrated):
    calibrated.run("calibrate", "--profile", "p", *QUICK, "--mode", "comparison-only")
    assert "comparison_only" in refusal(calibrated)
    calibrated.run("calibrate", "--profile", "p", "--max-calls", 1)
    assert "inconclusive" in refusal(calibrated, code=3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "hermes3:8b"], "the model changed"),
        (["--seed", 2], "the option seed changed"),
        (["--review-window", 3], "review_window"),
        (["--single-pass"], "the passes changed"),
        (["--heuristic-only"], "used no model"),
    ],
)
def test_a_review_by_other_settings_is_stale(calibrated, flags, message):
    calibrated.review("--profile", "p", *flags)
    assert message in refusal(calibrated)


def test_a_changed_preset_is_stale(calibrated):
    calibrated.settings(review_profiles={"p": PRESET | {"reviewer_options": {"seed": 2}}})
    assert "stale: the option seed changed from 1 to 2" in refusal(calibrated)


def test_a_promoted_profile_stops_writing_when_its_model_changes(calibrated, ollama):
    calibrated.promote("p")
    ollama.models["judge:latest"] = "other weights"
    ollama.script = {"findings": [finding(claim_id(1))]}
    result = calibrated.review("--profile", "p")
    assert result.exit_code == 1
    assert "the digest of judge changed" in result.stderr
    assert calibrated.effective()[0] == ACCEPTED != calibrated.decisions("p")[0]
    assert "digest" in refusal(calibrated)


def test_a_preset_run_under_another_name_keeps_its_receipt(calibrated):
    calibrated.review("--preset", "p", "--profile", "same")
    calibrated.review("--preset", "p", "--profile", "other", "--seed", 2)
    verdicts = [
        voirdire.promote_review(SECTION, name, pack=calibrated.root).promotion.verification
        for name in ("same", "other")
    ]
    assert verdicts == ["verified", "unverified"]


def test_a_review_must_cover_the_claims_as_they_are(calibrated, ollama):
    calibrated.claims([claim(1, asserts="Something else.")])
    assert "the claims have changed" in refusal(calibrated)
    ollama.script = [*len(ollama.calls) * [None], {"findings": []}, "Hmm."]
    calibrated.review("--profile", "p")
    assert "left some claims unread" in refusal(calibrated)


@pytest.mark.parametrize("text", ["{", "[]", '{"schema_version": 1}', '{"schema_version": 9}'])
def test_a_malformed_receipt_stops_promotion(calibrated, text):
    (path := calibrated.pack.receipt_path("p", "seeded-v1")).write_text(text)
    stderr = refusal(calibrated, "--good-fp", "0/5", code=2)
    assert stderr.startswith(f"voirdire: Invalid calibration receipt at {path}: ")


def test_a_profile_with_no_review(research):
    assert "has no review by 'p'" in refusal(research, code=2)


def test_a_contradiction_found_after_the_review_stops_promotion(calibrated):
    contradiction = {"contradiction_id": "cnt_1", "claim_ids": [claim_id(1), claim_id(2)]}
    calibrated.rows("contradictions.jsonl", [contradiction])
    assert "now has unmapped_contradiction" in refusal(calibrated, "--bump-section-status")
    calibrated.review("--profile", "p")
    assert calibrated.promote("p").exit_code == 0
    assert calibrated.effective()[0] == "needs_contradiction_mapping"
