import json
import shutil
from pathlib import Path

import pytest

import voirdire
from tests.support.packs import invoke, labelled_items
from voirdire import InputError

ROWS = [
    {"id": f"secret-{at}", "ann": at % 2 + 1, "bo": at % 3 % 2 + 1, "on": at % 2, "judge": said}
    | {"swapped": at % 2 + 1}
    for at, said in enumerate([1, 2, 1, None, 2, 2, "Hmm.", 1] * 3)
] + [{"id": "unlabelled", "judge": 1, "on": 0}]
OPTIONS = {"label": {"flag": 2}, "score": {}, "pair": {"swapped": "swapped"}}


def write(path, kind="label"):
    columns = {"expected": ["ann", "bo"], "judged": "judge", "by": "on", "corrected": True}
    return voirdire.audit(ROWS, kind=kind, receipt=path, **columns, **OPTIONS[kind])


@pytest.mark.parametrize("kind", OPTIONS)
def test_a_receipt_recomputes_and_says_that_the_judge_is_unverified(tmp_path, kind):
    path = tmp_path / "audit.json"
    result = write(path, kind)
    opened = invoke("receipt", path, "--json")
    assert (opened.exit_code, json.loads(opened.stdout)) == (0, result.summary())
    assert (result.judge_identity, result.status) == ("unverified", "comparison_only")
    assert "identity is unverified" in invoke("receipt", path).stdout
    assert "identity is unverified" in path.with_suffix(".md").read_text()
    assert "secret" not in path.read_text()


@pytest.mark.parametrize("kind", OPTIONS)
def test_a_receipt_of_format_1_still_opens(kind):
    assert voirdire.open_receipt(Path(__file__).parent / "receipts" / f"{kind}.json").items == 24


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["metrics"]["recall"].update(low=0.9), "metrics.recall.low is 0.9"),
        (lambda data: data["slices"][0].update(items=99), "doesn't add up"),
        (lambda data: data.update(status="trusted_baseline"), "status"),
        (lambda data: data.update(format_version=2), "needs a newer voirdire"),
        (lambda data: data.pop("evidence"), "incomplete or malformed"),
        (lambda data: data["evidence"]["groups"].pop(), "number every row"),
        (lambda data: data["evidence"].update(labels=["1"]), "Invalid"),
    ],
)
def test_a_changed_receipt_is_refused(tmp_path, change, message):
    path = tmp_path / "audit.json"
    write(path)
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))
    result = invoke("receipt", path)
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_audit_never_satisfies_verify(pack):
    pack.suite(labelled_items(40))
    pack.profile(model="ollama/judge")
    write(pack.receipt_path())
    verification = voirdire.verify(pack=pack.root)
    assert not verification
    assert "it is an audit's" in verification.problems[0]


def test_only_an_audits_receipt_is_replaced(tmp_path):
    write(tmp_path / "audit.json")
    write(tmp_path / "audit.json", "score")
    shutil.copy(tmp_path / "audit.md", tmp_path / "notes.md")
    (tmp_path / "rows.json").write_text("[]")
    for name in ("rows.json", "notes.json"):
        with pytest.raises(InputError, match="exists and is no audit's receipt"):
            write(tmp_path / name)
    assert (tmp_path / "rows.json").read_text() == "[]"
