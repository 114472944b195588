"""The schedule, the leakage checks, the cost and the power."""

import pytest

from tests.support import study_reference as reference
from tests.support.studies import edit_plan, invented_rows, planned, write_rows
from voirdire.api.study import dry_run_study, lock_study, run_study
from voirdire.errors import InputError
from voirdire.study.lock import open_design
from voirdire.study.schedule import Role, Schedule
from voirdire.study.setup import make_setup


def schedule_of(folder):
    design, _ = open_design(folder)
    return Schedule(design, make_setup(design))


def test_the_registered_study_costs_54_540_generations_and_cannot_reach_none(tmp_path):
    north, south = invented_rows("north", dev=501), invented_rows("south", dev=711)
    result = dry_run_study(planned(tmp_path, north, south, generator={"model": None}, runs=10))
    arms = result.cost.arms
    assert result.generations == 54_540
    assert [round(hours) for hours in arms["registered"].ceiling_hours] == [90, 102]
    assert arms["adapters"].generations == arms["random_shots"].generations == 1212 * 20
    assert arms["total"].generations == 54_540 + 2 * 24_240
    assert (result.cost.training.adapters, result.cost.training.steps) == (40, 40 * 2 * 2)
    assert result.distinct_generations < 54_540
    assert sum(result.jobs.values()) == arms["total"].distinct_generations
    assert result.cost.measured_hours is None
    for power in result.power:
        assert power.reachable == ["carries", "reversed", "inconclusive"]
        assert 0.01 < power.half_width < 0.025  # the published ones are 0.016 to 0.020


def test_a_wider_sesoi_makes_none_reachable(tmp_path):
    assert all("none" in p.reachable for p in dry_run_study(planned(tmp_path, sesoi=0.4)).power)


def test_each_arm_has_the_reference_shots_of_its_pool(tmp_path):
    schedule = schedule_of(planned(tmp_path))
    north, south = schedule.design.organizations
    arms = {(arm.position, arm.key): arm for arm in schedule.arms if arm.organization == "north"}
    assert sum(len(arm.prompts) for arm in arms.values() if arm.registered) == 24 * (4 * 2 + 5)
    (a, b), foreign = north.partitions[1], south.partitions[0][1]
    for key, role, pool, targets in [
        ((2, "retrieval-k3:north-a|north-a"), Role.OWN, a.pool, a.targets),
        ((2, "retrieval-k1:north-a|north-b"), Role.SIBLING, a.pool, b.targets),
        ((None, "retrieval-k3:south-b|north"), Role.FOREIGN, foreign.pool, north.targets),
    ]:
        arm = arms[key]
        assert (arm.role, [prompt.target for prompt in arm.prompts]) == (role, targets)
        assert [list(p.shots) for p in arm.prompts] == reference.nearest(pool, targets, arm.k)
        for prompt in arm.prompts:
            own = reference.pair_shingles(prompt.target)
            others = map(reference.pair_shingles, prompt.shots)
            assert prompt.shot_jaccard == max(reference.jaccard(own, other) for other in others)
    one, three = (arms[2, f"random-k{k}:north-a|north-a"].prompts for k in (1, 3))
    assert [p.shots for p in one] == [p.shots[:1] for p in three]
    assert {shot for p in three for shot in p.shots} <= set(a.pool)
    assert len({p.shots for p in three}) > 1


@pytest.mark.parametrize(
    "change",
    [
        {"generator__model": "openai/other"},
        {"generator__revision": "abc"},
        {"generator__dtype": "bfloat16"},
        {"generator__max_new_tokens": 64},
        {"generator__server_options": {}},
    ],
)
def test_a_fingerprint_covers_the_generator(tmp_path, change):
    def fingerprints():
        return {fingerprint for job in schedule_of(tmp_path).jobs() for fingerprint in job.prompts}

    planned(tmp_path)
    before = fingerprints()
    edit_plan(tmp_path, sesoi=0.2, generator__base_url="http://127.0.0.1:1/v1")
    assert fingerprints() == before
    edit_plan(tmp_path, **change)
    assert fingerprints().isdisjoint(before)


def test_an_overlong_row_leaves_its_pool_and_is_not_replaced(tmp_path):
    first, *rest = invented_rows("north")
    planned(tmp_path, [first | {"comments": ["long " * 1700]}, *rest])
    assert sorted(dry_run_study(tmp_path).corpora["north"].pool_sizes.values()) == [17, 17, 18, 18]
    edit_plan(tmp_path, thresholds__max_tokens=5)
    with pytest.raises(InputError, match="leaves 0 rows in the pool"):
        dry_run_study(tmp_path)


def test_an_answer_in_a_foreign_pool_is_refused_however_few(tmp_path):
    north, south = invented_rows("north"), invented_rows("south")
    south[0] |= {"before": north[-1]["before"], "after": north[-1]["after"]}
    with pytest.raises(InputError, match="'north:59' has its exact before and after"):
        dry_run_study(planned(tmp_path, north, south, thresholds__max_leaking_share=1))


def test_more_than_two_percent_of_near_copies_is_refused_before_any_call(tmp_path, server):
    north = invented_rows("north")
    north[-1] |= {"before": north[5]["before"], "after": north[5]["after"][:-7] + " zzzzzz"}
    planned(tmp_path, north, generator=server.profile())
    lock_study(tmp_path)
    for command in (dry_run_study, run_study):
        with pytest.raises(InputError, match=r"1 of north-.-p1's 12 targets, such as 'north:59'"):
            command(tmp_path)
    assert not server.calls
    edit_plan(tmp_path, thresholds__max_leaking_share=0.1)
    lock_study(tmp_path, amend="allow it")
    assert {check.leaking for check in dry_run_study(tmp_path).leakage} == {0, 1}


def test_a_study_that_could_never_be_read_says_so_and_does_not_run(tmp_path, server):
    planned(tmp_path, invented_rows("north", dev=18), generator=server.profile())
    assert "has 9 changes, and needs 10" in dry_run_study(tmp_path).unreadable[0]
    lock_study(tmp_path)
    with pytest.raises(InputError, match="could never be read"):
        run_study(tmp_path)
    assert not server.calls


def test_references_that_no_reply_can_match_are_counted(tmp_path):
    *rest, last = invented_rows("north")
    planned(tmp_path, [*rest, last | {"after": last["after"] + "\n"}])
    assert dry_run_study(tmp_path).corpora["north"].unmatchable == 0
    edit_plan(tmp_path, strip_reference_newlines=False)
    assert dry_run_study(tmp_path).corpora["north"].unmatchable == 1
    write_rows(tmp_path / "north.jsonl", [*rest, last | {"after": "x"}])
    assert dry_run_study(tmp_path).corpora["north"].counts["blank_or_lopsided"] == 1
