"""Running `audit` on rows that a test makes up."""

import csv
import json
import shlex

from tests.support.packs import invoke


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def run_audit(path, options):
    return invoke("audit", path, *shlex.split(options))


def audit_json(path, options):
    result = run_audit(path, f"{options} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def values(result):
    """Each metric's value, from an `Audit`, a slice of one or their JSON."""
    found = result if isinstance(result, dict) else result.model_dump()
    return {name: figure["value"] for name, figure in found["metrics"].items()}
