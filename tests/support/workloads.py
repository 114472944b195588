"""The commands that the fault campaign disturbs, each with a sound and an unsound model."""

import json
from pathlib import Path
from zlib import crc32

from tests.support import gyms, research, studies
from tests.support.packs import TemporaryPack, labelled_items

CONCURRENCY = 4
CALLING = {"concurrency": CONCURRENCY, "attempts": 2, "timeout": 2}


def chosen(text, share):
    """The same answer for the same text, whenever it is asked."""
    return crc32(text.encode()) % 1000 < 1000 * share


def read_json(path):
    return json.loads(path.read_text("utf-8"))


class Workload:
    routes = ("openai", "anthropic", "ollama")
    times_out = True
    """Whether a stalled call ends by itself soon enough to wait for."""
    takes_fresh = True
    keeps_its_model = False
    """Whether it refuses a changed model until the first one is served again."""

    def build(self, folder: Path, server, route: str) -> None:
        raise NotImplementedError

    def commands(self, folder: Path) -> list[list]:
        """Run in turn until one ends in an error. The last one's output is the result."""
        raise NotImplementedError

    def script(self, sound: bool):
        raise NotImplementedError

    def vouched(self, folder: Path, output: dict | None) -> set:
        """What the files and the output now hold to be good."""
        raise NotImplementedError


class Calibrate(Workload):
    """A label judge that stops early. The unsound one flags a quarter of the good items."""

    def build(self, folder, server, route):
        pack = TemporaryPack(folder)
        pack.suite(labelled_items(160))
        pack.profile(**server.profile(route), **CALLING)

    def commands(self, folder):
        return [["calibrate", "--profile", "judge", "--pack", folder]]

    def script(self, sound):
        def judge(call):
            alarmed = not sound and chosen(call.prompt, 0.25)
            return {"reason": "it says so", "label": "bad" if alarmed else call.prompt.split()[-1]}

        return judge

    def vouched(self, folder, output):
        receipts = folder.glob("calibration/reviewer-profiles/judge/*.json")
        statuses = {read_json(path)["status"] for path in receipts}
        return statuses & {"trusted_baseline", "conditional_pass"}


class CalibrateReviewer(Calibrate):
    """Three runs of two passes over seeded-v1. The unsound one flags every good claim."""

    def build(self, folder, server, route):
        settings = {"mode": "two_pass", "review_window": 6, "runs": 3, "suite": "seeded-v1"}
        TemporaryPack(folder).profile(kind="review", **server.profile(route), **settings, **CALLING)

    def script(self, sound):
        good = [name for name, label in research.planted().items() if label == "good"]
        return lambda call: research.flawless(call, flags=() if sound else good)


class Review(Workload):
    """Two passes over a section. The sound reviewer blocks one claim, the unsound one many."""

    def build(self, folder, server, route):
        pack = TemporaryPack(folder)
        research.ResearchPack(pack).claims([research.claim(number) for number in range(1, 25)])
        settings = {"kind": "review", "mode": "two_pass", "review_window": 3}
        pack.profile("default", **server.profile(route), **settings, **CALLING)

    def commands(self, folder):
        return [["review", research.SECTION, "--pack", folder]]

    def script(self, sound):
        def reviewer(call):
            salt = f"{research.is_critic(call)}"
            blocked = [
                name
                for name in research.claims_asked(call)
                if name == research.claim_id(7) or (not sound and chosen(name + salt, 0.3))
            ]
            return {"findings": [research.finding(name, severity="block") for name in blocked]}

        return reviewer

    def vouched(self, folder, output):
        reviews = [read_json(path) for path in folder.rglob("*review.json")]
        return {
            claim["claim_id"]
            for review in reviews
            for claim in review["claim_reviews"]
            if claim["decision"].startswith("accepted")
        }


class Gym(Workload):
    """Two assessors in turn on the bundled corpus. The unsound one reverses many scores."""

    def build(self, folder, server, route):
        gyms.GymPack(folder, server).configure(**server.profile(route), **CALLING)

    def commands(self, folder):
        return [["gym", "run", "--assessor", "academic", "--assessor", "media", "--pack", folder]]

    def script(self, sound):
        def change(score, call):
            return 10 - score if not sound and chosen(gyms.entry_in(call)["id"], 0.3) else score

        return gyms.assessor(change)

    def vouched(self, folder, output):
        dimensions = output["dimensions"] if output else {}
        return {
            (dimension, name)
            for dimension, figures in dimensions.items()
            for name, figure in figures.items()
            if figure["verdict"] == "met"
        }


class Study(Workload):
    """A study's run and its reading. The sound model gains from its own project's examples."""

    routes = ("openai",)
    times_out = takes_fresh = False
    keeps_its_model = True

    def build(self, folder, server, route):
        studies.locked(folder, server)

    def commands(self, folder):
        return [["study", "run", folder, "--concurrency", CONCURRENCY], ["study", "read", folder]]

    def script(self, sound):
        def is_right(target, shots):
            helped = any(shot["project"] == target["project"] for shot in shots)
            return helped if sound else chosen(target["id"], 0.5)

        rows = [*studies.invented_rows("north"), *studies.invented_rows("south")]
        return studies.answering(rows, is_right)

    def vouched(self, folder, output):
        path = folder / "reading.json"
        return {json.dumps(read_json(path)["readings"])} if path.exists() else set()


WORKLOADS = {
    "calibrate": Calibrate(),
    "calibrate a reviewer": CalibrateReviewer(),
    "review": Review(),
    "gym": Gym(),
    "study": Study(),
}
