"""Files as people type them give the clean file's result, or a message that names the cause."""

import pytest

from tests.support import studies
from tests.support.packs import invoke, labelled_items, oracle
from voirdire.suites.items import read_suite


@pytest.mark.parametrize("spelling", ["dates.", "ｄａｔｅｓ", " DATES"])
def test_a_respelt_group_or_category_is_the_same_one(pack, spelling):
    rows = labelled_items(3, category="dates", group="dates")
    clean = read_suite(pack.suite(rows), str, {}).digest
    rows[0] |= {"category": spelling, "group": spelling}
    assert read_suite(pack.suite(rows), str, {}).digest == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("profiles:\n\tjudge: {}", "Line 2 has a tab"),
        ("profiles:\n  judge:\n    kind:\u00a0label\n    model: m", "Line 3 has a no-break space"),
        ("profiles:\n  judge:\n    prompt: {{ text }}", "put it in quotes"),
    ],
)
def test_a_slip_in_yaml_is_named(pack, text, cause):
    pack.write("voirdire.yaml", text)
    assert cause in pack.run("verify", "--profile", "judge").stderr


def test_a_date_in_a_plan_is_never_guessed(tmp_path):
    studies.planned(tmp_path, corpora__north__windows__end="01/02/2026")
    assert "write the date as 2025-03-14" in invoke("study", "lock", tmp_path).stderr


@pytest.mark.parametrize("column", ["id", "group", "category", "text"])
def test_half_a_character_is_read_or_refused_before_any_call(pack, server, column):
    rows = labelled_items(4, group=None, category=None)
    rows[0][column] = "half \ud800 good"
    pack.suite(rows)
    pack.profile(**server.profile())
    server.script = oracle
    result = pack.run("calibrate", "--profile", "judge")
    assert pack.receipt_path().exists() or ("line 1" in result.stderr and not server.calls)
