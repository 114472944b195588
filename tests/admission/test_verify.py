import json
import time
from random import Random
from xml.etree import ElementTree

import pytest
from scipy.stats import binomtest

import voirdire
from tests.support.packs import labelled_items, oracle
from tests.support.server import Fail
from voirdire.admission.drift import sign_test

JUDGE = "def judge(item):\n    return item['text'].split()[-1]\n"


@pytest.fixture
def admitted(pack, server):
    server.script = oracle
    pack.profile(**server.profile(), options={"temperature": 0})
    pack.suite(labelled_items(200))
    assert pack.run("calibrate").exit_code == 0
    return pack


def test_a_current_receipt_verifies_with_no_call(admitted, server):
    calls = len(server.calls)
    admitted.profile(concurrency=2, timeout=9, prices={"input": 1, "output": 1})
    admitted.suite(labelled_items(200)[::-1])
    assert admitted.run("verify", "--max-age", "1h").exit_code == 0
    assert len(server.calls) == calls


@pytest.mark.parametrize(
    ("settings", "change"),
    [
        ({"prompt": "Judge: {{ text }}"}, "the prompt changed"),
        ({"system": "Be kind."}, "the prompt changed"),
        ({"options": {"temperature": 1}}, "the option temperature changed from 0 to 1"),
        ({"options": None}, "the option temperature changed from 0 to unset"),
        ({"model": "openai/other"}, "the model changed from openai/judge to openai/other"),
        ({"base_url": "http://127.0.0.1:9/v1"}, "address changed"),
        ({"label_map": {"fine": "good"}}, "graded, changed"),
        ({"bars": {"recall": 0.9}}, "`bars` changed"),
        ({"runs": 3}, "asks for 3 runs"),
    ],
)
def test_a_changed_profile_is_stale_and_named(admitted, settings, change):
    admitted.profile(**settings)
    result = admitted.run("verify")
    assert result.exit_code == 1
    assert change in result.stdout


def test_a_changed_suite_is_stale(admitted):
    rows = labelled_items(200)
    rows[-1]["expected"] = "good"
    admitted.suite(rows)
    assert admitted.json("verify")["problems"] == ["stale: the suite items.jsonl changed"]


def test_changed_code_is_stale_and_verify_runs_none_of_it(admitted):
    admitted.write("mine.py", JUDGE)
    admitted.profile(model="python:mine:judge", base_url=None, options=None)
    admitted.run("calibrate")
    assert voirdire.verify(pack=admitted.root)
    ran = admitted.root / "ran"
    admitted.write("mine.py", f"open({str(ran)!r}, 'w')\n{JUDGE}")
    assert voirdire.verify(pack=admitted.root).problems == [
        "stale: the digest of python:mine:judge changed"
    ]
    assert not ran.exists()


def test_status_age_and_absence(admitted, monkeypatch):
    assert admitted.run("verify", "--require", "trusted_baseline").exit_code == 1
    assert admitted.run("verify", "--max-age", "soon").exit_code == 2
    now = time.time
    with monkeypatch.context() as patched:
        patched.setattr(time, "time", lambda: now() - 40 * 86400)
        admitted.run("calibrate", "--fresh")
    admitted.run("calibrate")  # a new receipt, from old replies
    assert "40.0 days old" in admitted.run("verify", "--max-age", "30d").stdout
    admitted.run("calibrate", "--mode", "comparison-only")
    assert admitted.json("verify")["problems"] == ["its status is comparison_only"]
    admitted.receipt_path().unlink()
    assert "no receipt" in admitted.run("verify").stdout


def test_a_receipt_edited_into_a_pass_does_not_verify(admitted, server):
    server.script = "good"
    admitted.run("calibrate", "--fresh")
    data = json.loads(admitted.receipt_path().read_text())
    admitted.receipt_path().write_text(json.dumps(data | {"status": "conditional_pass"}))
    result = admitted.run("verify")
    assert result.exit_code == 1
    assert "status is conditional_pass, and its cases give failed" in result.stdout


def test_live_catches_a_new_digest_a_new_version_and_drift(admitted, server):
    assert "No drift found: of 32 items" in admitted.run("verify", "--live").stdout
    server.script = "good"
    assert "12 came out worse" in admitted.json("verify", "--live")["problems"][0]
    server.script = [Fail(503)]
    admitted.profile(attempts=1)
    assert admitted.run("verify", "--live").exit_code == 2
    server.script, server.version = oracle, "judge-2"
    output = admitted.run("verify", "--live").stdout
    assert "version changed" in output
    assert "--fresh" in output

    admitted.profile(**server.profile("ollama"))
    admitted.run("calibrate")
    server.models = dict.fromkeys(server.models, "f" * 64)
    assert "wasn't checked" in admitted.run("verify").stdout
    assert "digest" in admitted.json("verify", "--live")["problems"][0]
    with pytest.raises(voirdire.NotVerifiedError, match="digest"):
        voirdire.load("judge", pack=admitted.root)


def test_live_rarely_alarms_on_a_noisy_judge_that_has_not_changed(admitted, server):
    def noisy(call):
        return "Hmm." if Random(f"{call.prompt} {call.repeat}").random() < 0.05 else oracle(call)

    server.script = noisy
    admitted.suite(labelled_items(600))
    assert admitted.run("calibrate", "--fresh").exit_code == 0
    assert sum(not voirdire.verify(pack=admitted.root, live=True) for _ in range(15)) <= 1
    assert sign_test(9, 2) == pytest.approx(binomtest(9, 11, alternative="greater").pvalue)


def test_junit_fails_exactly_when_the_command_does(admitted, tmp_path):
    def failures(*command):
        admitted.run(*command, "--junit", tmp_path / "report.xml")
        cases = ElementTree.parse(tmp_path / "report.xml").findall(".//testcase")
        assert len(cases) == 3
        return [case.get("name") for case in cases if case.find("failure") is not None]

    assert failures("calibrate") == failures("verify") == []
    admitted.profile(bars={"recall": 0.99, "false_alarm": 0.2})
    assert failures("verify") == ["verified"]
    assert failures("calibrate") == ["status", "recall ≥ 0.99"]


def test_a_judge_that_fails_afresh_stays_unverified(admitted, server):
    admitted.run("calibrate", "--all-items", "--runs", 3)
    server.script = "good"
    assert admitted.json("calibrate", "--fresh")["receipt"].endswith(".partial.json")
    assert "a later run, asked afresh, was failed" in admitted.run("verify").stdout
    # Nor may the replies from before the fresh start come back.
    assert admitted.json("calibrate", "--all-items", "--runs", 3)["status"] == "failed"
    server.script = oracle
    admitted.run("calibrate", "--runs", 3, "--fresh")
    assert admitted.run("verify").exit_code == 0


def test_an_outage_leaves_the_standing_receipt(admitted, server):
    server.script = [Fail(503)]
    admitted.profile(attempts=1)
    result = admitted.run("calibrate", "--fresh")
    assert result.exit_code == 1
    assert "lost on the way" in result.stdout
    assert admitted.run("verify").exit_code == 0


def test_new_bars_replace_a_receipt_of_several_runs(admitted):
    admitted.run("calibrate", "--runs", 3)
    admitted.profile(bars={"recall": 0.6, "false_alarm": 0.3})
    admitted.run("calibrate")
    assert admitted.run("verify").exit_code == 0


@pytest.mark.parametrize(("age", "code"), [("30", 0), ("30 days", 0), ("0s", 1), ("6m", 2)])
def test_ages(admitted, age, code):
    assert admitted.run("verify", "--max-age", age).exit_code == code
