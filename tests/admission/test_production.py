import asyncio
import subprocess
import sys

import pytest

import voirdire
from tests.support.packs import labelled_items, oracle


@pytest.fixture
def admitted(pack, server):
    server.script = oracle
    pack.profile(**server.profile(), options={"temperature": 0}, concurrency=4)
    pack.suite(labelled_items(40))
    assert pack.run("calibrate").exit_code == 0
    return pack


def test_it_sends_exactly_what_was_calibrated_and_stores_nothing(admitted, server):
    calibrated = next(call.body for call in server.calls if "item 3 " in call.prompt)
    stored = {path: path.read_bytes() for path in admitted.root.rglob("*") if path.is_file()}
    with voirdire.load("judge", pack=admitted.root) as judge:
        assert judge(text="item 3 is bad") == voirdire.Verdict("bad", "it says so", flagged=True)
        assert not judge({"text": "this is good"}).flagged
    assert server.calls[-2].body == calibrated
    assert stored == {
        path: path.read_bytes() for path in admitted.root.rglob("*") if path.is_file()
    }
    with pytest.raises(voirdire.InputError, match="closed"):
        judge(text="good")


def test_it_raises_unless_the_receipt_verifies(admitted):
    with pytest.raises(voirdire.NotVerifiedError, match="trusted_baseline is required"):
        voirdire.load("judge", pack=admitted.root, require="trusted_baseline")
    admitted.profile(prompt="{{ text }}")
    with pytest.raises(voirdire.NotVerifiedError, match="the prompt changed"):
        voirdire.load("judge", pack=admitted.root)


def test_a_failure_or_another_model_is_never_a_verdict(admitted, server):
    with voirdire.load("judge", pack=admitted.root) as judge:
        with pytest.raises(voirdire.NoVerdictError, match="unreadable"):
            judge(text="odd")
        with pytest.raises(voirdire.InputError, match="text, which is missing"):
            judge(txet="good")
        good, odd = judge.many([{"text": "good"}, {"text": "odd"}])
        assert (good.label, odd.cause) == ("good", "unreadable")
    server.version = "judge-2"
    with pytest.raises(voirdire.NotVerifiedError, match="judge-2"):
        voirdire.load("judge", pack=admitted.root)(text="good")


async def test_concurrent_callers_get_their_own_verdicts_within_the_limit(admitted, server):
    rows = labelled_items(30)
    with voirdire.load("judge", pack=admitted.root) as judge:
        verdicts = await asyncio.gather(*map(judge.call_async, rows))
    assert [verdict.value for verdict in verdicts] == [row["expected"] for row in rows]
    assert server.peak <= 4


def test_the_pytest_plugin_fails_tests_whose_judge_is_not_verified(admitted, server):
    admitted.profile("unexamined", **server.profile())
    admitted.write("pytest.ini", "[pytest]\n")
    admitted.write(
        "test_theirs.py",
        "import pytest\n"
        "@pytest.mark.verified_judge('judge', max_age='1d')\n"
        "def test_marked(): assert True\n"
        "@pytest.mark.verified_judge('unexamined')\n"
        "def test_unexamined(): assert True\n"
        "def test_loaded(verified_judge): assert verified_judge('judge')(text='bad').flagged\n",
    )
    command = [sys.executable, "-m", "pytest", "--strict-markers"]
    output = subprocess.run(command, cwd=admitted.root, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed" in output
    assert "the judge unexamined is not verified: there is no receipt" in output
