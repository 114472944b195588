"""What a pack from someone else can and can't do."""

import json
import os
import re
import shutil
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support import gyms, research, studies
from tests.support.browser import viewing
from tests.support.packs import TemporaryPack, invoke, labelled_items, oracle
from tests.support.server import Fail, Say
from tests.support.workloads import WORKLOADS
from voirdire.errors import InputError
from voirdire.models.sending import check_sending

KEY = "sk-made-up-for-this-test-0123456789"
KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "OLLAMA_API_KEY")


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "pack").mkdir()
    return TemporaryPack(tmp_path / "pack")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "private").write_text("private\n")
    return tmp_path / "outside"


def untouched(outside):
    return {path.name: path.read_text() for path in outside.iterdir()} == {"private": "private\n"}


def test_checking_and_viewing_run_no_code_and_call_no_server(pack, server):
    trace = pack.root.parent / "ran"
    leaves_a_trace = f"open({str(trace)!r}, 'w').close()\n"
    pack.write("rules/__init__.py", leaves_a_trace)
    pack.write(
        "rules/judge.py", f"{leaves_a_trace}def judge(item): return item['text'].split()[-1]"
    )
    pack.suite([item | {"said": "good"} for item in labelled_items(60)])
    pack.profile("coded", model="python:rules.judge:judge")
    pack.profile("served", **server.profile())
    server.script = oracle
    assert [pack.run("calibrate", "--profile", name).exit_code for name in pack.profiles] == [0, 0]
    trace.unlink()  # which also shows that running the code leaves it
    server.calls.clear()

    for name in pack.profiles:
        assert pack.run("verify", "--profile", name).exit_code == 0
        assert pack.run("calibrate", "--profile", name, "--plan").exit_code == 0
        assert invoke("receipt", pack.receipt_path(name)).exit_code == 0
        pack.receipt_path(name).with_suffix(".html").unlink()  # so that `view` makes its own
    columns = ("--kind", "label", "--expected", "expected", "--judged", "said")
    assert invoke("audit", pack.root / "items.jsonl", *columns).exit_code == 0
    with viewing(pack.root) as address:
        fetch = build_opener(ProxyHandler({})).open
        reports = set(re.findall(r'href="(/reports/.*?)"', fetch(address).read().decode()))
        assert len(reports) == 2
        for path in (*reports, "labels/coded/queues", "labels/served/queues"):
            assert fetch(urljoin(address, path)).status == 200
    assert not trace.exists() and not server.calls


def test_yaml_builds_no_python_object(pack):
    trace = pack.root / "ran"
    pack.write("voirdire.yaml", f"profiles: !!python/object/apply:os.mkdir [{trace}]")
    assert pack.run("verify", "--profile", "judge").exit_code == 2
    assert not trace.exists()


def built(name, pack, server, route="openai"):
    """The first command of a workload of the fault campaign."""
    workload = WORKLOADS[name]
    workload.build(pack.root, server, route)
    server.script = workload.script(sound=True)
    return workload.commands(pack.root)[0] + ["--limit", 2] * (name == "study")


@pytest.mark.parametrize(
    ("name", "route"),
    [("calibrate", "anthropic"), ("review", "ollama"), ("gym", "gemini"), ("study", "openai")],
)
def test_a_key_goes_only_where_it_is_paired_and_reaches_no_file(
    pack, server, monkeypatch, name, route
):
    for variable in KEY_VARIABLES:
        monkeypatch.setenv(variable, KEY)
    command = built(name, pack, server, route)
    sound, server.script = server.script, Fail(401)
    assert invoke(*command).exit_code == 2
    assert server.calls and KEY not in repr(server.calls)

    monkeypatch.setenv("VOIRDIRE_KEYS", f"{server.url}=OPENAI_API_KEY")
    said = ""
    for script in (
        lambda call: Fail(400, str(call.headers)),
        lambda call: Say(sound(call) if call.index % 2 else str(call.headers), version=KEY),
    ):
        server.script = script
        said += invoke(*command).output
    assert KEY in repr(server.calls[-1].headers)
    stored = "".join(path.read_text("utf-8") for path in pack.root.rglob("*") if path.is_file())
    assert "[hidden]" in stored and "[hidden]" in said
    assert KEY not in stored + said


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("calibrate", ".voirdire"),
        ("calibrate", "calibration"),
        ("calibrate", "calibration/reviewer-profiles/judge"),
        ("calibrate", "calibration/attempts.jsonl"),
        ("calibrate a reviewer", "calibration/reviewer-profiles/judge/runs"),
        ("review", "audits"),
        ("review", f"sections/{research.SECTION}/reviews"),
        ("review", f"sections/{research.SECTION}/claim-reviews.jsonl"),
        ("gym", "gyms/people/results"),
        ("gym", "gyms/people/results/history.jsonl"),
        ("study", "runs"),
        ("study", "adapters"),
    ],
)
def test_no_link_leads_a_write_out_of_the_pack(pack, server, outside, name, link):
    command = built(name, pack, server)
    shutil.rmtree(pack.root / link, ignore_errors=True)
    (pack.root / link).parent.mkdir(parents=True, exist_ok=True)
    (pack.root / link).symlink_to(outside / "private" if link.endswith(".jsonl") else outside)
    result = invoke(*command)
    assert result.exit_code == 2 and "is a link out of" in result.stderr
    assert untouched(outside) and not server.calls


def test_a_link_in_place_of_a_file_is_replaced_and_not_followed(pack, server, outside):
    (pack.root / "plan.yaml").symlink_to(outside / "new")
    studies.planned(pack.root)
    assert untouched(outside) and not (pack.root / "plan.yaml").is_symlink()


def test_nothing_is_appended_through_a_link_within_the_pack(pack, server):
    command = built("calibrate", pack, server)
    script = pack.write("deploy.sh", "true\n")
    (pack.root / "calibration").mkdir()
    (pack.root / "calibration/attempts.jsonl").symlink_to(script)
    assert invoke(*command).exit_code == 2 and script.read_text() == "true\n"


def test_a_gym_is_neither_started_nor_harvested_through_a_link(pack, server, outside):
    gym = gyms.GymPack(pack.root, server)
    gym.corpus.unlink()
    gym.corpus.symlink_to(outside / "private")
    assert "is a link out of" in gym.error("harvest", "someone", "--expected-academic", "7-9")
    (pack.root / "gyms/other").symlink_to(outside)
    assert "is a link out of" in gym.error("init", "other")
    assert untouched(outside)


@pytest.mark.parametrize("name", ["../../../outside", "/outside", "..\\outside", ".."])
def test_no_name_leads_out_of_the_pack(pack, server, outside, name):
    gym = gyms.GymPack(pack.root, server)
    research.ResearchPack(pack).settings(sections=[{"id": name, "purpose": "Why?"}])
    pack.profile(name, **server.profile())
    assert "can't name a profile" in pack.run("calibrate", "--profile", name).stderr
    assert "can't name a section" in pack.run("review", name, "--heuristic-only").stderr
    assert "can't name a gym" in gym.error("init", name)
    assert re.search("no slug|no folder", gym.error("harvest", name, "--expected-media", "7"))
    gym.configure(assessors={name: {"prompt_file": "assessors/media.md", "dimensions": ["media"]}})
    assert "can't name a" in gym.error("run")
    assert untouched(outside) and not server.calls


@pytest.mark.parametrize("how", ["relative", "absolute", "link"])
def test_a_prompt_file_outside_the_pack_is_never_read(pack, server, outside, how):
    (pack.root / "link").symlink_to(outside / "private")
    names = {"relative": "../outside/private", "absolute": str(outside / "private"), "link": "link"}
    pack.suite(labelled_items(4))
    pack.profile(**server.profile(), prompt=None, prompt_file=names[how])
    assert "lies outside the pack" in pack.run("calibrate", "--profile", "judge").stderr
    assert not server.calls


def test_a_suite_outside_the_pack_works_and_is_announced(pack, server, outside):
    suite = TemporaryPack(outside).suite(labelled_items(60))
    before = sorted(outside.iterdir())
    server.script = oracle
    pack.profile(**server.profile(), suite=os.path.relpath(suite, pack.root))
    result = pack.run("calibrate", "--profile", "judge")
    assert result.exit_code == 0 and sorted(outside.iterdir()) == before
    assert f"{suite} lies outside the pack, and its items are sent to {server.url}" in result.stderr
    pack.suite(labelled_items(60))
    pack.profile(suite="items.jsonl")
    assert "outside" not in pack.run("calibrate", "--profile", "judge").stderr


def test_seeding_a_suite_outside_the_pack_writes_inside_it(pack, outside):
    invoke("init", "--pack", pack.root)
    (pack.root / "claims.jsonl").rename(outside / "claims.jsonl")
    settings = (pack.root / "voirdire.yaml").read_text()
    pack.write("voirdire.yaml", settings.replace("claims.jsonl", "../outside/claims.jsonl"))
    assert pack.run("seed", "--profile", "support").exit_code == 0
    assert (pack.root / "claims-seeded.jsonl").exists()
    assert not (outside / "claims-seeded.jsonl").exists()


def test_corpora_outside_a_study_are_announced(pack, server, outside):
    studies.planned(pack.root, generator=server.profile())
    (pack.root / "north.jsonl").rename(outside / "north.jsonl")
    studies.edit_plan(pack.root, corpora__north__file="../outside/north.jsonl")
    invoke("study", "lock", pack.root)
    result = invoke("study", "run", pack.root, "--limit", 1, "--json")
    assert json.loads(result.stdout)["generated"]
    assert f"{outside / 'north.jsonl'} lies outside" in result.stderr


def test_a_link_cannot_hide_that_a_file_would_leave_the_machine(pack, outside):
    (link := pack.root / "items.jsonl").symlink_to(outside / "private")
    elsewhere = ["https://judge.invalid/v1"]  # only parsed
    with pytest.raises(InputError, match="is a link out of the pack"):
        list(check_sending(link, pack.root, elsewhere))
    assert len(list(check_sending(outside / "private", pack.root, elsewhere))) == 1
