"""What is done for speed or memory gives the same result as the plain way."""

import copy
import gc
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Environment

from tests.support.packs import labelled_items, oracle
from voirdire.admission.receipt import read_receipt_data
from voirdire.api.collector import collecting_seldom
from voirdire.files.shelf import Shelf
from voirdire.files.storage import digest
from voirdire.judges.template import Template
from voirdire.suites import items

FUNCTION = "def judge(item):\n    return item['text'].split()[-1]\n"


@pytest.mark.parametrize("judge", ["server", "function"])
def test_shelved_items_have_the_same_keys_receipt_and_report(pack, server, monkeypatch, judge):
    def calibrated():
        result = pack.json("calibrate", "--all-items", "--runs", 2)
        receipt = json.loads(pack.receipt_path().read_text()) | {"created_at": None}
        page = pack.receipt_path().with_suffix(".html").read_text(encoding="utf-8")
        listing = page.partition('id="data">')[2].partition("</script>")[0]
        return result["calls_made"], receipt, json.loads(listing)

    server.script = oracle
    pack.write("own.py", FUNCTION)
    pack.profile(**server.profile() if judge == "server" else {"model": "python:own:judge"})
    pack.suite(labelled_items(30, notes=["é", {"b": 1e-7, "a": None}]))
    calls, *in_memory = calibrated()
    monkeypatch.setattr(items, "ITEMS_IN_MEMORY", 3)
    assert (calls, calibrated()) == (60, (0, *in_memory))


def test_a_shelf_gives_back_what_was_put_between_reads():
    shelf, records = Shelf(), [{"n": n, "text": "\ud800é" * n * 999} for n in range(9)]
    shelved = []
    for record in records:
        shelved.append(shelf.put(record))
        assert shelved[len(shelved) // 2] == records[len(shelved) // 2]
    assert [*map(digest, shelved)] == [*map(digest, records)]
    assert copy.deepcopy(shelved) == records


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            ["{{ a }}", "{{- b -}}", "\n", "\r\n", " x ", "{# c #}", "{% raw %}{{ a }}{% endraw %}"]
        )
    ),
    st.text(),
    st.text() | st.integers() | st.booleans() | st.floats() | st.lists(st.text()),
)
def test_a_plain_prompt_reads_as_jinja_renders_it(parts, a, b):
    source, fields = "".join(parts), {"a": a, "b": b}
    printed = fields | ({"b": json.dumps(b, ensure_ascii=False)} if isinstance(b, list) else {})
    assert Template(source).render(fields) == Environment().from_string(source).render(printed)


@pytest.mark.parametrize("layout", [None, {"indent": 2, "sort_keys": True}, {}])
def test_a_receipt_s_head_is_read_whatever_its_layout(pack, server, layout):
    server.script = oracle
    pack.profile(**server.profile())
    pack.suite(labelled_items(6))
    pack.run("calibrate")
    whole = read_receipt_data(path := pack.receipt_path())
    if layout is not None:
        path.write_text(json.dumps(whole, **layout) + "\n")
    head = read_receipt_data(path, cases=False)
    assert ("cases" in head, head | {"cases": whole["cases"]}) == (layout is not None, whole)


def test_the_collector_is_left_as_it_was_found():
    before = gc.get_threshold()
    first, second = collecting_seldom(), collecting_seldom()
    for overlapping in (first, second):
        overlapping.__enter__()
    assert gc.get_threshold() > before
    for overlapping in (first, second):
        overlapping.__exit__(None, None, None)
    assert gc.get_threshold() == before
