import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import voirdire
from scripts import write_schema
from tests.support.packs import invoke, labelled_items, oracle

STORED = sorted((Path(__file__).parent / "stored").glob("*.json"))


@pytest.fixture
def receipt(pack, server):
    server.script = lambda call: "Hmm." if call.index == 3 else oracle(call)
    pack.profile(**server.profile())
    pack.suite(labelled_items(60, category="all"))
    pack.run("calibrate", "--runs", 2, "--all-items")
    return pack.receipt_path()


def test_a_receipt_follows_the_published_schema(receipt, tmp_path):
    subprocess.run([sys.executable, write_schema.__file__, tmp_path / "schema.json"], check=True)
    schema = (tmp_path / "schema.json").read_bytes()
    assert write_schema.PATH.read_bytes() == schema, "run scripts/write_schema.py"
    jsonschema.validate(json.loads(receipt.read_text()), json.loads(schema))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_receipts_of_every_released_format_still_recompute(path):
    assert voirdire.open_receipt(path).status == json.loads(path.read_text())["status"]


def test_the_receipt_command_shows_what_calibrate_did(pack, receipt):
    shown = json.loads(invoke("receipt", receipt, "--json").stdout)
    written = json.loads(receipt.read_text())
    assert all(shown[key] == written[key] for key in ("status", "items", "failures", "metrics"))
    assert shown["failures"] == {"unreadable": 1}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r["metrics"]["recall"].update(low=0.99), "metrics.recall.low is 0.99"),
        (lambda r: r.update(status="trusted_baseline"), "doesn't add up: status"),
        (lambda r: r["cases"].pop(), "doesn't add up: items is 60"),
        (lambda r: r["cases"].append(r["cases"][0]), "an id is repeated"),
        (lambda r: r["cases"][0]["judgements"].pop(), "has 1 of 2 runs"),
        (lambda r: r["cases"][0].update(expected="fine"), "don't fit its profile"),
        (lambda r: r.update(format_version=2), "needs a newer voirdire"),
        (lambda r: r.pop("judge"), "judge is missing"),
    ],
)
def test_a_receipt_that_does_not_add_up_is_refused(receipt, edit, message):
    data = json.loads(receipt.read_text())
    edit(data)
    receipt.write_text(json.dumps(data))
    result = invoke("receipt", receipt)
    assert result.exit_code == 2
    assert result.stderr.startswith("voirdire: Invalid calibration receipt at")
    assert message in result.stderr
