"""Invented corpora, and studies on them whose model is a script behind a real server."""

import json
import string
from datetime import UTC, date, datetime, timedelta
from random import Random

import yaml

from voirdire.api.study import init_study, lock_study, run_study
from voirdire.study.corpus import Example

TRAIN_DAY, DEV_DAY = date(2025, 1, 10), date(2025, 9, 10)


def words(random, count):
    return " ".join("".join(random.choices(string.ascii_lowercase, k=6)) for _ in range(count))


def example(before, after="", **fields):
    values = {
        "id": "id",
        "project": "project",
        "change_id": "change",
        "created": datetime(2025, 1, 1, tzinfo=UTC),
        "path": "file.py",
        "comments": (),
        "digest": before,
    }
    return Example(**values | fields, before=before, after=after)


def invented_rows(org, *, projects=6, train=6, dev=24):
    """`train` rows a project and `dev` rows in all, each a change of its own."""
    random, rows = Random(org), []
    for number in range(projects * train + dev):
        project, before = f"{org}{number % projects}", words(random, 4)
        day = TRAIN_DAY if number < projects * train else DEV_DAY
        rows.append(
            {
                "id": f"{org}:{number}",
                "org": org,
                "project": project,
                "change_id": f"c{number}",
                "created": f"{day + timedelta(number % 30)}T10:00:00Z",
                "path": "src/file.py",
                "comments": [f"in {project} {words(random, 1)}"],
                "before": before,
                "after": f"{before[:13]} {words(random, 2)}",
            }
        )
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def edit_plan(folder, **changes):
    """Set keys of the plan; `generator__dtype` is `dtype` under `generator`."""
    plan = yaml.safe_load((folder / "plan.yaml").read_text())
    for name, value in changes.items():
        *sections, key = name.split("__")
        place = plan
        for section in sections:
            place = place[section]
        place[key] = value
    (folder / "plan.yaml").write_text(yaml.safe_dump(plan))


def planned(folder, north=None, south=None, *, generator=None, **changes):
    """An unlocked study of 2 runs and 200 draws on the corpora `north` and `south`."""
    folder.mkdir(exist_ok=True)
    files = [
        write_rows(folder / f"{org}.jsonl", rows or invented_rows(org))
        for org, rows in (("north", north), ("south", south))
    ]
    init_study(folder, files, **generator or {"model": "openai/coder"})
    edit_plan(folder, **{"runs": 2, "draws": 200} | changes)
    return folder


def locked(folder, server, *corpora, **changes):
    planned(folder, *corpora, generator=server.profile(name="coder"), **changes)
    lock_study(folder)
    return folder


def finished(folder, server, *corpora, **changes):
    run_study(locked(folder, server, *corpora, **changes), progress=False)
    return folder


def answering(rows, is_right):
    """A server script that gives the reference where `is_right(target, shots)`, best shot last."""
    by_before = {row["before"]: row for row in rows}

    def script(call):
        asked = [turn["content"] for turn in call.body["messages"] if turn["role"] == "user"]
        *shots, target = [by_before[text.rpartition("Code:\n")[2]] for text in asked]
        return f"```\n{target['after']}\n```" if is_right(target, shots) else "no idea"

    return script


def ledger_rows(folder):
    paths = sorted((folder / "runs").glob("*.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text().splitlines()]
