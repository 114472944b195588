"""A research pack, and scripted reviewers for `FakeServer`."""

import json
import re
from functools import cache

import yaml

from voirdire.suites.items import BUNDLED

SECTION = "01-intro"
SOURCE = "src_aaaaaaaaaaaa"
NO_FINDINGS = {"findings": []}


def claim_id(number):
    return f"clm_aaaaaaaaaaaa_heuristic_{number}"


def passage(number):
    return f"Trial {number} measured a saving of {number + 10} per cent."


def claim(number, **changes):
    return {
        "claim_id": claim_id(number),
        "section_id": SECTION,
        "source_ids": [SOURCE],
        "asserts": f"The saving in trial {number} was {number + 10} per cent of the bill.",
        "scope": f"Trial {number}",
        "not": "Other trials.",
        "evidence_excerpt": passage(number),
        "confidence": "medium",
        "review_state": "candidate",
        **changes,
    }


def finding(claims, category="scope_widening", severity="warn", **changes):
    claims = [claims] if isinstance(claims, str) else claims
    fault = {"category": category, "severity": severity, "summary": "A fault.", **changes}
    return {"claim_ids": claims, **fault}


def claims_asked(call):
    return re.findall(r'"claim_id": "([^"]+)"', call.prompt)


def is_critic(call):
    return "narrow critic" in call.body["messages"][0]["content"]


@cache
def planted():
    """The label of every claim in the bundled suites."""
    paths = BUNDLED.glob("seeded-v*/claims.jsonl")
    rows = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    return {row["id"]: row["expected"] for row in rows}


def flawless(call, *, misses=(), flags=()):
    """Finds each planted fault but `misses`, and wrongly flags the good claims in `flags`."""
    found = [
        finding(name, "scope_widening" if name in flags else planted()[name], "block")
        for name in claims_asked(call)
        if name in flags or (planted().get(name, "good") != "good" and name not in misses)
    ]
    return {"findings": found}


class ResearchPack:
    """One gated section, whose four claims are sound."""

    def __init__(self, pack):
        self.pack, self.root = pack, pack.root
        self.folder = pack.root / "sections" / SECTION
        self.run = pack.run
        self.settings()
        self.claims([claim(number) for number in range(1, 5)])
        self.source(SOURCE, " ".join(passage(number) for number in range(1, 41)))

    def settings(self, **more):
        section = {"id": SECTION, "purpose": "What is saved?", "status": "gated"}
        self.pack.write("research.yaml", yaml.safe_dump({"sections": [section], **more}))

    def claims(self, rows):
        self.rows("claims.jsonl", rows)

    def rows(self, name, rows):
        self.pack.suite(rows, f"sections/{SECTION}/{name}")

    def source(self, source_id, text, outcome="ok", **card):
        card = {"source_id": source_id, "publisher": "A", "source_type": "primary", **card}
        self.pack.write(f"evidence/source-cards/{source_id}.json", json.dumps(card))
        self.pack.write(raw := f"evidence/raw/{source_id}.html", text)
        fetch = {"source_id": source_id, "fetch_outcome": outcome, "raw_text_path": raw}
        with (self.root / "evidence" / "fetch-log.jsonl").open("a") as log:
            log.write(json.dumps(fetch) + "\n")

    def review(self, *flags):
        return self.run("review", SECTION, *flags)

    def promote(self, profile, *flags):
        return self.run("review-promote", SECTION, "--profile", profile, *flags)

    def read(self, name):
        return json.loads((self.root / name).read_text("utf-8"))

    def stored(self, profile="default"):
        return self.read(f"sections/{SECTION}/reviews/{profile}/review.json")

    def decisions(self, profile="default"):
        return [review["decision"] for review in self.stored(profile)["claim_reviews"]]

    def effective(self):
        """Each claim's newest canonical decision, as research-os would read it."""
        lines = (self.folder / "claim-reviews.jsonl").read_text("utf-8").splitlines()
        records = sorted(map(json.loads, lines), key=lambda record: record["created_at"])
        return list({record["claim_id"]: record["decision"] for record in records}.values())

    def active(self):
        return self.read(f"sections/{SECTION}/review-active.json")

    def status(self):
        return yaml.safe_load((self.root / "research.yaml").read_text())["sections"][0]["status"]

    def files(self):
        """Everything but the ledgers and locks, to show that a command wrote nothing."""
        paths = (p for p in self.root.rglob("*") if p.is_file() and ".voirdire" not in p.parts)
        return {path: path.read_bytes() for path in paths}
