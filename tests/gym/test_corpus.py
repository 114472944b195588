"""The bundled people corpus."""

import json
import re

import numpy as np
import pytest

from tests.support.gyms import PEOPLE
from voirdire.gym.blind import WITHHELD, blinded
from voirdire.suites.items import Item

DIMENSIONS = list(PEOPLE[0]["expected"])
FIRST_FIFTEEN = """
geoffrey-hinton 10-10 8-9 9-10 9-10
yann-lecun 9-10 7-9 8-10 9-10
fei-fei-li 9-10 7-8 8-9 9-10
andrej-karpathy 7-8 6-8 8-9 8-9
daphne-koller 8-9 8-9 8-9 8-9
jensen-huang 3-4 9-10 9-10 6-7
patrick-collison 2-3 9-10 9-10 6-8
satya-nadella 3-4 8-9 9-10 5-6
typical-ml-phd 5-6 2-3 3-4 5-6
startup-cto 3-4 4-5 4-5 6-7
mid-level-engineer 1-2 1-2 2-3 4-5
junior-product-manager 0-1 0-1 1-2 0-1
sales-vp 0-1 3-4 5-6 0-1
solo-founder 1-2 2-3 2-3 3-4
research-scientist 6-7 3-4 4-5 7-8
"""


def test_the_first_fifteen_entries_keep_their_ranges():
    names = ("academic", "prior_success", "network_quality", "technical_depth")
    rows = [[e["id"], *("{}-{}".format(*e["expected"][n]) for n in names)] for e in PEOPLE[:15]]
    assert rows == [line.split() for line in FIRST_FIFTEEN.strip().splitlines()]


def test_every_entry_says_where_it_came_from():
    assert all("model-written and not checked" in entry["note"] for entry in PEOPLE[:8])
    assert all("invented" in entry["note"] for entry in PEOPLE[8:])


@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_each_dimension_covers_the_scale_and_parts_from_every_other(dimension):
    ranges = [entry["expected"][dimension] for entry in PEOPLE]
    assert len(ranges) >= 60
    assert all(any(low <= score <= high for low, high in ranges) for score in range(11))
    for other in set(DIMENSIONS) - {dimension}:
        leads = [np.mean(e["expected"][dimension]) - np.mean(e["expected"][other]) for e in PEOPLE]
        assert max(np.abs(leads)) >= 4, other


def test_blinding_leaves_no_part_of_any_name():
    for entry in PEOPLE:
        fields = {key: value for key, value in entry.items() if key != "expected"}
        text = json.dumps(blinded(Item(entry["id"], {}, fields)).fields, ensure_ascii=False)
        for part in re.findall(r"\w+", entry["name"]):
            assert not re.search(rf"\b{part}\b", text, re.IGNORECASE), entry["id"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("Dr. José Young", "Jose YOUNG's young team", "*'s young team"),
        ("José Young", "Young wrote to jyoung@example.org", "* wrote to *@example.org"),
        ("José Young", "example.org/in/jose-young, @young", "example.org/in/*, @*"),
        ("Ana Li", "Li studied Linguistics", "* studied Linguistics"),
        ("The fall of Rome", "In The Fall of Rome, Rome falls", "In The *, Rome falls"),
        ("李明", "李明是教授", "*是教授"),
        ("Ana Müller", "Mu\u0308ller wrote", "* wrote"),
        ("Ana Li (synthetic)", "Ana Li is synthetic", "* is synthetic"),
        ("The Professor", "the professor said so.", "* said so."),
    ],
)
def test_blinding_takes_the_name_and_leaves_the_facts(name, before, after):
    entry = Item("7", {}, {"id": "7", "name": name, "research": {"notes": [before, 3]}})
    expected = after.replace("*", WITHHELD)
    assert blinded(entry).fields == {
        "id": "7",
        "name": WITHHELD,
        "research": {"notes": [expected, 3]},
    }
