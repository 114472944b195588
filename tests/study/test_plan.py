"""Corpora, plans, partitions and the lock, with their refusals."""

import csv
import json
from datetime import date

import pytest

from tests.support import study_reference as reference
from tests.support.data import DATA
from tests.support.studies import edit_plan, invented_rows, planned, write_rows
from voirdire.api.study import dry_run_study, init_study, lock_study, read_study, run_study
from voirdire.errors import InputError
from voirdire.study.corpus import read_corpus, split_windows
from voirdire.study.lock import open_design
from voirdire.study.plan import Plan, Windows, read_plan
from voirdire.study.proposal import fit_windows

GERRIT = DATA / "gerrit-reviews"


def test_the_defaults_are_the_registered_settings():
    plan = Plan(corpora={"a": {"file": "a"}, "b": {"file": "b"}})
    assert (plan.k, plan.runs, plan.training_size, plan.sesoi) == ((1, 3), 10, 1850, 0.01)
    assert (plan.draws, plan.seeds.bootstrap, plan.thresholds.max_tokens) == (10_000, 7, 2048)
    assert (plan.lora.rank, plan.lora.alpha, plan.lora.epochs, plan.lora.batch) == (32, 64, 2, 16)
    assert plan.generator.decoding["repetition_penalty"] == 1


def test_init_marks_each_departure_and_writes_what_it_returns(tmp_path):
    files = [write_rows(tmp_path / f"{org}.jsonl", invented_rows(org)) for org in ("n", "s")]
    plan = init_study(tmp_path / "study", files)
    assert read_plan(tmp_path / "study") == plan
    lines = (tmp_path / "study" / "plan.yaml").read_text().splitlines()
    assert [line.strip() for line in lines if "# DEPARTS" in line] == [
        "training_size: 18  # DEPARTS from the registered 1850",
        "listed: 10  # DEPARTS from the registered 40",  # six projects halve in ten ways
    ]
    with pytest.raises(InputError, match="already exists"):
        init_study(tmp_path / "study", files)


def test_a_change_goes_whole_to_the_window_of_its_first_row(tmp_path):
    days = ["2025-08-31T23:59:59Z", "2025-09-01T01:00:00+02:00", "2025-09-01", "2025-10-01"]
    rows = [
        row | {"created": day, "change_id": change}
        for row, day, change in zip(invented_rows("n"), days, "abca", strict=False)
    ]
    split = split_windows(read_corpus(write_rows(tmp_path / "n.jsonl", rows))[1], Windows())
    assert [row.id for row in split["train"]] == ["n:1", "n:0", "n:3"]
    assert [row.id for row in split["dev"]] == ["n:2"]


def test_partitions_and_pools_equal_the_reference(tmp_path):
    rows = invented_rows("north", projects=8, train=9, dev=32)
    rows = [row for number, row in enumerate(rows) if number % 7 and number % 11]
    for number, row in enumerate(rows):
        row["path"] = ("a.PY", "b.py", "Makefile", "c.go")[number % 9 % 4]
    for row in [row for row in rows if row["project"] == "north1"][:6]:
        row["before"] = "boilerplate within a half, though not within the whole organization"
    write = {"runs": 4, "training_size": 18, "admissibility__listed": 4}
    write |= {"admissibility__max_file_type_distance": 0.12}
    design, _ = open_design(planned(tmp_path, rows, invented_rows("south", train=9), **write))

    kept, _ = reference.dedup(read_corpus(tmp_path / "north.jsonl")[1])
    spans = (date(2024, 11, 1), date(2025, 9, 1)), (date(2025, 9, 1), date(2025, 11, 1))
    expected, seen, seed = [], [], 0
    while len(expected) < 4:
        seed += 1
        sides = reference.partition(reference.window(kept, *spans[0]), seed)
        halves = [reference.dedup([r for r in kept if r.project in side])[0] for side in sides]
        trains = [reference.window(half, *spans[0]) for half in halves]
        fresh = set(sides[0]) not in seen
        seen += map(set, sides)
        if fresh and min(map(len, trains)) >= 18 and reference.file_type_distance(*trains) <= 0.12:
            pools = [reference.pool(t, f"north-{n}", 18) for t, n in zip(trains, "ab", strict=True)]
            targets = [reference.window(half, *spans[1]) for half in halves]
            expected.append((seed, [[row.id for row in part] for part in (*pools, *targets)]))
    north = design.organizations[0]
    assert expected == [
        (a.seed, [[row.id for row in part] for part in (a.pool, b.pool, a.targets, b.targets)])
        for a, b in north.partitions
    ]
    assert seed > 4
    assert north.corpus.counts["boilerplate"] == 0
    assert any(half.side.boilerplate for half in north.halves)


@pytest.mark.skipif(not GERRIT.exists(), reason="needs the Gerrit corpora")
@pytest.mark.parametrize(
    ("name", "changes", "cut", "before", "after"),
    [
        ("gerrit", 1210, date(2023, 9, 8), 2637, 661),
        ("opencord", 801, date(2021, 9, 14), 1854, 458),
    ],
)
def test_the_published_cuts_of_the_gerrit_corpora(name, changes, cut, before, after):
    named, rows = read_corpus(GERRIT / f"{name}.jsonl")
    windows = fit_windows(name, rows)
    split = split_windows(rows, windows)
    assert (named, len({row.change_id for row in rows})) == (name, changes)
    assert (windows.dev, len(split["train"]), len(split["dev"])) == (cut, before, after)


def test_a_spreadsheet_gives_the_same_rows(tmp_path):
    rows = [row | {"before": row["before"].replace(" ", "\n ")} for row in invented_rows("n")]
    with (tmp_path / "n.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(name.replace("_", " ").title() for name in rows[0])
        for row in reversed(rows):
            cells = row | {"comments": json.dumps(row["comments"])}
            writer.writerow(cell.replace("\n", "\r\n") for cell in cells.values())
    clean, saved = (
        read_corpus(write_rows(tmp_path / "n.jsonl", rows)),
        read_corpus(tmp_path / "n.csv"),
    )
    assert [row.digest for row in saved[1]] == [row.digest for row in clean[1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"after": None}, "line 1: no after"),
        ({"change_id": " "}, "change_id is empty"),
        ({"created": "01/02/2025"}, "write it as 2025-01-31"),
        ({"comments": [3]}, "each comment must be text"),
        ({"before": "x" * 200_001}, "past the limit"),
        ({"project": "North0"}, "'North0' and 'north0'"),
        ({"planted": True}, "planted"),
        ({"org": "elsewhere"}, "mixes the organizations"),
    ],
)
def test_bad_rows_are_refused(tmp_path, change, message):
    first, *rest = invented_rows("north")
    with pytest.raises(InputError, match=message):
        planned(tmp_path, [first | change, *rest])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no examples"),
        (invented_rows("south"), "both corpora are 'south'"),
        ([row | {"org": "north"} for row in invented_rows("south")], "the same rows"),
        (invented_rows("north", projects=1), "can't be split"),
        (invented_rows("north", projects=2), "only one way"),
        ([row | {"created": "2020-01-01"} for row in invented_rows("north")], "no day can split"),
    ],
)
def test_corpora_with_nothing_to_compare_are_refused(tmp_path, rows, message):
    files = (
        write_rows(tmp_path / "a.jsonl", rows),
        write_rows(tmp_path / "b.jsonl", invented_rows("south")),
    )
    with pytest.raises(InputError, match=message):
        init_study(tmp_path, files)
    assert not (tmp_path / "plan.yaml").exists()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return planned(tmp_path_factory.mktemp("template"))


@pytest.fixture
def study(template, tmp_path):
    for path in template.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    return tmp_path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sesio": 0.1}, "did you mean 'sesoi'"),
        ({"evaluate": "test"}, "sealed"),
        ({"seeds__split": 1}, "must be 0"),
        ({"runs": 1}, "runs: .* 2"),
        ({"runs": 11}, "listed is below runs"),
        ({"admissibility__listed": 11}, "10 distinct admissible partitions"),
        ({"admissibility__last_seed": 3}, "seeds 1 to 3"),
        ({"training_size": 19}, "more than 18 train rows"),
        ({"k": [19]}, "larger than training_size"),
        ({"arms__adapters": True}, "generator.weights"),
        ({"metrics": ["log_prob"]}, "needs a local/ model"),
        ({"generator__server_options": {"temperature": 1}}, "greedy"),
        ({"corpora": {"north": {"file": "north.jsonl"}}}, "two organizations"),
        ({"corpora__south__file": "north.jsonl"}, "holds 'north'"),
        ({"corpora__south": {}}, "corpora.south.file is missing"),
        ({"corpora__south__file": "gone.jsonl"}, "can't read"),
        ({"corpora__north__windows__dev": date(2025, 11, 1)}, "no examples in its dev window"),
        ({"corpora__north__windows__dev": date(2020, 1, 1)}, "in the order"),
    ],
)
def test_bad_plans_are_refused(study, change, message):
    edit_plan(study, **change)
    with pytest.raises(InputError, match=message):
        lock_study(study)
    assert not (study / "plan.lock.json").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, row: {"created": "2030-01-01"} if n == 0 else {}, "lies in no window"),
        (lambda n, row: {"change_id": "wide"} if 36 <= n < 42 else {}, "both halves"),
        (lambda n, row: {"change_id": "wide"} if n in (0, 37, 38, 39, 40) else {}, "two windows"),
        (lambda n, row: {"project": "north0"} if n >= 36 else {}, "has no targets"),
    ],
)
def test_changes_that_break_the_split_are_refused(study, change, message):
    rows = [row | change(n, row) for n, row in enumerate(invented_rows("north"))]
    write_rows(study / "north.jsonl", rows)
    edit_plan(study, admissibility__listed=2, training_size=10)
    with pytest.raises(InputError, match=message):
        lock_study(study)


def test_a_repeated_id_keeps_one_reference(study):
    rows = invented_rows("north")
    write_rows(
        study / "north.jsonl",
        [*rows, invented_rows("x")[-1] | {"org": "north", "id": rows[36]["id"]}],
    )
    north = open_design(study)[0].organizations[0]
    assert north.corpus.counts["repeated_ids"] == 1
    assert [t.after for t in north.targets if t.id == rows[36]["id"]] == [rows[36]["after"]]


@pytest.mark.parametrize("command", [lock_study, dry_run_study, run_study, read_study])
def test_every_command_refuses_a_plan_that_differs_from_its_lock(study, command):
    lock_study(study)
    edit_plan(study, sesoi=0.05)
    with pytest.raises(
        InputError, match=r"(?s)differs from its lock.*sesoi: 0.01 -> 0.05.*--amend"
    ):
        command(study)


def test_a_rebuilt_corpus_is_refused_even_with_the_same_counts(study):
    lock_study(study)
    first, *rest = invented_rows("north")
    write_rows(study / "north.jsonl", [first | {"after": first["after"] + "!"}, *rest])
    with pytest.raises(InputError, match="north's rows"):
        dry_run_study(study)


@pytest.mark.parametrize("key", ["pool", "targets", "train", "projects"])
def test_a_half_that_differs_from_the_locked_one_is_refused(study, key):
    lock = lock_study(study).model_dump(mode="json")
    next(iter(lock["corpora"]["north"]["halves"].values()))[key] = 0
    (study / "plan.lock.json").write_text(json.dumps(lock))
    with pytest.raises(InputError, match=rf"north.halves.north-a-p1.{key}"):
        dry_run_study(study)


def test_the_lock_holds_through_comments_moved_files_and_newer_settings(study):
    first = lock_study(study)
    (study / "north.jsonl").rename(study / "moved.jsonl")
    edit_plan(study, corpora__north__file="moved.jsonl")
    assert lock_study(study).digest == first.digest
    older = first.model_dump(mode="json")
    del older["plan"]["assumptions"]
    (study / "plan.lock.json").write_text(json.dumps(older))
    assert open_design(study)[1].locked_at == first.locked_at


@pytest.mark.parametrize(
    "damage", [lambda text: text[:50], lambda text: text.replace('"k"', '"j"')]
)
def test_a_damaged_lock_is_named(study, damage):
    lock_study(study)
    path = study / "plan.lock.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=r"plan\.lock\.json"):
        dry_run_study(study)


def test_an_amendment_needs_a_lock_a_change_and_a_reason(study):
    for command in (run_study, read_study):
        with pytest.raises(InputError, match="isn't locked"):
            command(study)
    with pytest.raises(InputError, match="isn't locked yet"):
        lock_study(study, amend="why")
    first = lock_study(study)
    with pytest.raises(InputError, match="nothing to amend"):
        lock_study(study, amend="why")
    edit_plan(study, k=[1])
    with pytest.raises(InputError, match="differs from its lock"):
        lock_study(study, amend=" ")
    amended = lock_study(study, amend="one k is enough")
    assert amended.locked_at == first.locked_at
    assert [(a.reason, a.generations, str(*a.changes)) for a in amended.amendments] == [
        ("one k is enough", 0, "k: [1, 3] -> [1]")
    ]


def test_a_comment_that_opens_with_a_bracket_is_one_comment(tmp_path):
    cells = ["[nit] Rename it.", "[docs](a.md) differ [1]", '["One.", "Two."]']
    rows = [row | {"comments": cell} for row, cell in zip(invented_rows("n"), cells, strict=False)]
    _, examples = read_corpus(write_rows(tmp_path / "n.jsonl", rows))
    assert {e.comments for e in examples} == {(cells[0],), (cells[1],), ("One.", "Two.")}
