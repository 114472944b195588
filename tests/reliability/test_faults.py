"""A slice of the fault campaign, and proof that each of its checks can fail."""

import pytest

from tests.support import sabotage
from tests.support.campaign import ADMITTED, CORRUPT, DIFFERS, PAID_TWICE, Rig
from tests.support.gyms import PEOPLE, GymPack, assessor
from tests.support.packs import labelled_items, oracle
from tests.support.server import FakeServer


@pytest.fixture(scope="module")
def rig_for(tmp_path_factory):
    rigs = {}
    with FakeServer() as server:
        yield lambda name: rigs.setdefault(name, Rig(name, server, tmp_path_factory.mktemp("rig")))


@pytest.mark.parametrize(
    ("name", "fault", "seed"),
    [
        ("calibrate", "429", 0),
        ("calibrate", "torn line", 0),
        ("calibrate", "two at once", 0),
        ("calibrate", "half a reply", 0),
        ("review", "model changes", 0),
        ("review", "file-size limit", 0),
        ("gym", "reset", 0),
        ("study", "kill -9", 0),
    ],
)
def test_a_fault_costs_nothing_but_the_calls_in_flight(rig_for, name, fault, seed):
    struck, problems = rig_for(name).try_fault(fault, seed, route="openai")
    assert struck and problems == {}


@pytest.mark.parametrize(
    ("break_it", "fault", "seed", "checks"),
    [
        (sabotage.keep_no_replies, "two at once", 0, {PAID_TWICE}),
        (sabotage.write_in_place, "file-size limit", 0, {CORRUPT}),
        (sabotage.ignore_versions, "model changes", 0, {DIFFERS, ADMITTED}),
    ],
)
def test_each_check_fails_on_a_broken_voirdire(rig_for, break_it, fault, seed, checks):
    _, problems = rig_for("review").try_fault(fault, seed, route="openai", sabotage=break_it)
    assert checks <= problems.keys()


def test_a_fresh_start_that_could_not_write_its_result_is_resumed(pack, server):
    pack.suite(labelled_items(6))
    pack.profile(**server.profile())
    server.script = oracle
    pack.receipt_path().mkdir(parents=True)
    assert pack.run("calibrate", "--profile", "judge", "--fresh").exit_code == 2
    pack.receipt_path().rmdir()
    for calls in (6, 12):
        pack.run("calibrate", "--profile", "judge", "--fresh")
        assert len(server.calls) == calls


def test_no_report_joins_two_versions_of_a_model(tmp_path, server):
    gym = GymPack(tmp_path, server)
    gym.write_corpus(PEOPLE[:4])
    server.script, both = assessor(), ("run", "--assessor", "academic", "--assessor", "media")
    assert gym.academic()[0]["range_accuracy"]["value"] == 1
    server.script, server.version = assessor(lambda score, _: 0), "judge-2"
    assert "changed from judge to judge-2" in gym.error(*both)
    assert gym.json(*both)["dimensions"]["academic"]["range_accuracy"]["value"] < 1
