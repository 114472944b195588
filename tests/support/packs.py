"""A temporary pack, driven through the real command line."""

import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from voirdire.cli.main import main

LABEL_PROFILE = {
    "kind": "label",
    "prompt": "Judge this: {{ text }}",
    "labels": ["good", "bad"],
    "flag": ["bad"],
    "suite": "items.jsonl",
    "bars": {"recall": 0.65, "false_alarm": 0.2},
}


def labelled_items(count, **extra):
    """Alternating good and bad items, whose text tells a scripted judge the answer."""
    labels = [("good", "bad")[number % 2] for number in range(count)]
    return [
        {"id": f"i{number}", "expected": label, "text": f"item {number} is {label}", **extra}
        for number, label in enumerate(labels)
    ]


def oracle(call):
    """A `FakeServer` script that is right about every one of `labelled_items`."""
    return {"reason": "it says so", "label": call.prompt.split()[-1]}


class TemporaryPack:
    def __init__(self, root: Path):
        self.root = root
        self.profiles = {}

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def suite(self, rows, name="items.jsonl"):
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def profile(self, name="judge", **settings):
        """Add or update a profile, by default `LABEL_PROFILE`. `None` removes a setting."""
        start = LABEL_PROFILE if settings.get("kind", "label") == "label" else {}
        merged = self.profiles.get(name, start) | settings
        self.profiles[name] = {key: value for key, value in merged.items() if value is not None}
        self.write("voirdire.yaml", yaml.safe_dump({"profiles": self.profiles}))

    def run(self, *arguments):
        """Run a command in this pack. A crash is raised, not turned into an exit code."""
        return invoke(*arguments, "--pack", self.root)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.stdout, result.stderr
        return json.loads(result.stdout)

    def receipt_path(self, profile="judge", suite="items"):
        return self.root / "calibration" / "reviewer-profiles" / profile / f"{suite}.json"


def invoke(*arguments):
    return CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)


@pytest.fixture
def pack(tmp_path):
    return TemporaryPack(tmp_path)
