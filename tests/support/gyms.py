"""A pack with the people gym, driven through the CLI, and a scripted model to score it."""

import json
import re

import yaml

from tests.support.packs import invoke
from voirdire.suites.items import BUNDLED

PEOPLE = [
    json.loads(line) for line in (BUNDLED / "people/corpus.jsonl").read_text("utf-8").splitlines()
]
BY_NETWORK = {entry["research"]["network"]: entry for entry in PEOPLE}


def entry_in(call):
    """The entry that a call is about, found by a fact that blinding leaves alone."""
    return BY_NETWORK[json.loads(re.search(r"Research: (.*)", call.prompt)[1])["network"]]


def assessor(change=lambda score, call: score):
    """A script that gives each range's midpoint, passed through `change`."""

    def script(call):
        ranges = entry_in(call)["expected"]
        scores = {name: change(sum(ends) / 2, call) for name, ends in ranges.items()}
        return {"reason": f"judged {entry_in(call)['id']}", "scores": scores}

    return script


class GymPack:
    def __init__(self, root, server):
        self.root, self.server = root, server
        self.folder = root / "gyms/people"
        self.corpus = self.folder / "corpus.jsonl"
        self.text("init")
        self.configure(**server.profile(), attempts=1)

    def invoke(self, *words):
        return invoke(*words, "--pack", self.root)

    def text(self, *words, code=0):
        result = self.invoke("gym", *words)
        assert result.exit_code == code, result.output
        return result.stdout

    def json(self, *words, code=0):
        return json.loads(self.text(*words, "--json", code=code))

    def error(self, *words):
        result = self.invoke("gym", *words)
        assert result.exit_code == 2, result.output
        return result.stderr

    def academic(self, *words):
        """Run that assessor, and return its figures and their details."""
        report = self.json("run", "--assessor", "academic", *words)
        return report["dimensions"]["academic"], report["details"]["academic"]

    def configure(self, **settings):
        path = self.folder / "gym.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))

    def edit_prompt(self, name="academic", addition="Be strict.\n"):
        path = self.folder / f"assessors/{name}.md"
        path.write_text(addition + path.read_text())

    def write_corpus(self, entries):
        self.corpus.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
