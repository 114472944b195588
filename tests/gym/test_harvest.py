"""Starting a gym, and adding pipeline output to its corpus."""

import asyncio
import json

import pytest

import voirdire
from tests.support.gyms import PEOPLE

ENRICHMENT = {"full_name": "Zoë Marlowe", "jobs": [{"title": "{{ x }}", "years": 3}], "bio": None}
RESEARCH = {"summary": "Line one.\nLine two.\u2028"}


def pipeline_output(pack, slug="zoe"):
    folder = pack.root / "data" / slug
    folder.mkdir(parents=True)
    (folder / "enrichment.json").write_text(json.dumps(ENRICHMENT, indent=2))
    (folder / "research.json").write_text(json.dumps(RESEARCH))
    return folder


def last_entry(path):
    return json.loads(path.read_bytes().splitlines()[-1])


def test_an_entry_is_added_unchanged_and_the_other_lines_keep_their_bytes(pack):
    pipeline_output(pack)
    pack.corpus.write_bytes(before := pack.corpus.read_bytes().rstrip())
    flags = (
        "--expected-academic",
        "9-10",
        "zoe",
        "--expected-prior=7-9",
        "--expected-network-q",
        4,
    )
    assert "Added zoe (Zoë Marlowe)" in pack.text("harvest", *flags)
    assert pack.corpus.read_bytes().startswith(before + b"\n")
    assert last_entry(pack.corpus) == {
        "id": "zoe",
        "name": "Zoë Marlowe",
        "enrichment": ENRICHMENT,
        "research": RESEARCH,
        "expected": {"academic": [9, 10], "prior_success": [7, 9], "network_quality": [4, 4]},
    }


def test_a_slug_is_replaced_in_place_and_only_when_asked(pack):
    (pipeline_output(pack, "yann-lecun") / "research.json").rename(pack.root / "found.json")
    command = (
        "harvest",
        "yann-lecun",
        "--research",
        pack.root / "found.json",
        "--expected-media",
        3,
    )
    assert "pass --replace" in pack.error(*command)
    assert "no longer has a range for academic" in pack.text(*command, "--replace")
    entries = [json.loads(line) for line in pack.corpus.read_bytes().splitlines()]
    assert entries.pop(1)["research"] == RESEARCH
    assert entries == [PEOPLE[0], *PEOPLE[2:]]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("zoe --expected-academic 9-7", "runs backwards"),
        ("zoe --expected-academic 9-11", "off the scale"),
        ("zoe --expected-academic high", "not a range"),
        ("zoe --expected-p 3", "could be prior_success or publication"),
        ("zoe --expected-charm 3", "unknown dimension 'charm'"),
        ("zoe --expected-prior 3 --expected-prior 4", "given twice"),
        ("zoe --expected-prior 3 --expected-prior_success 4", "given twice"),
        ("zoe", "at least one range"),
        ("zoey --expected-media 3", "did you mean 'zoe'"),
        ("../data/zoe --expected-media 3", "no slug"),
    ],
)
def test_a_wrong_call_leaves_the_corpus_as_it_was(pack, words, problem):
    pipeline_output(pack)
    before = pack.corpus.read_bytes()
    assert problem in pack.error("harvest", *words.split())
    assert pack.corpus.read_bytes() == before


@pytest.mark.parametrize("content", [None, b"", b'{"a": ', b"[1]", b'{"a": NaN}', b'{"a": "\xff"}'])
def test_a_broken_file_leaves_the_corpus_as_it_was(pack, content):
    path = pipeline_output(pack) / "research.json"
    path.unlink() if content is None else path.write_bytes(content)
    before = pack.corpus.read_bytes()
    assert "research.json" in pack.error("harvest", "zoe", "--expected-media", 3)
    assert pack.corpus.read_bytes() == before


async def test_harvests_at_once_lose_nothing(pack):
    slugs = [pipeline_output(pack, f"person-{number}").name for number in range(4)]
    await asyncio.gather(
        *(voirdire.gym_harvest_async(s, {"media": (1, 2)}, pack=pack.root) for s in slugs)
    )
    assert len(pack.corpus.read_bytes().splitlines()) == len(PEOPLE) + 4


def test_an_empty_gym_takes_any_subject_and_scale(pack):
    pack.text("init", "essays", "--dimensions", "clarity,tone", "--scale", "-2-2")
    assert "pass --gym" in pack.error("run")
    assert "voirdire gym harvest" in pack.error("run", "--gym", "essays")
    pipeline_output(pack)
    pack.text("harvest", "zoe", "--gym", "essays", "--expected-cl", "-2--1")
    (pack.root / "mine.py").write_text("def score(entry):\n    return -1\n")
    report = pack.json("run", "--gym", "essays", "--model", "python:mine:score")
    assert report["dimensions"]["clarity"]["range_accuracy"]["value"] == 1
    assert report["dimensions"]["clarity"]["spread"]["target"] == 0.8
    assert report["notes"] == ["No entry has a range for tone."]
    assert "[ ·   1]" in pack.text("report", "--gym", "essays")


def test_init_overwrites_nothing_and_writes_nothing_when_it_is_wrong(pack):
    settings = (pack.folder / "gym.yaml").read_text()
    assert "already exists" in pack.error("init")
    assert (pack.folder / "gym.yaml").read_text() == settings
    for wrong in (["--scale", "5"], ["--dimensions", "../x"], ["--model", "nowhere/x"]):
        pack.error("init", "other", *wrong)
    assert not (pack.root / "gyms/other").exists()
