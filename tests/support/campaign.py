"""One trial: disturb a command, run it again, and compare with a run that nothing disturbed."""

import json
import shutil
import time
from collections import Counter
from dataclasses import dataclass
from random import Random

from tests.support.disturbances import FAULTS
from tests.support.forked import Forked
from tests.support.server import Say
from tests.support.workloads import CONCURRENCY, WORKLOADS

PAID_TWICE, CORRUPT, DIFFERS, ADMITTED = CHECKS = ("paid twice", "corrupt", "differs", "admitted")

_JOURNAL_FOLDERS = (".voirdire", "ledgers", "runs")
_OWN_JOURNALS = ("attempts.jsonl", "history.jsonl")
_VARYING = {"calls_made", "seconds", "path", "receipt", "report", "attempts", "comparison"}
"""Times, places and a pack's history, which a second command is right to tell differently."""


@dataclass(frozen=True)
class Baseline:
    result: object
    vouched: set
    calls: Counter
    sizes: list[int]
    """Of the files that the command wrote."""
    seconds_writing: float


class Rig:
    """A workload, its server, and the packs and undisturbed results that its trials share."""

    def __init__(self, name, server, scratch):
        self.workload, self.server, self.scratch = WORKLOADS[name], server, scratch
        self._baselines = {}

    def template(self, route):
        if not (folder := self.scratch / route).exists():
            folder.mkdir(parents=True)
            self.workload.build(folder, self.server, route)
        return folder

    def baseline(self, route, sound):
        if (route, sound) not in self._baselines:
            with Trial(self, route, sound, self.scratch / "baseline") as trial:
                before = set(trial.files())
                command = trial.start().wait()
                seconds = time.monotonic() - self.server.calls[-1].at
                assert command.output, command.message
                self._baselines[route, sound] = Baseline(
                    trial.result(command),
                    self.workload.vouched(trial.folder, command.output),
                    trial.answered[sound],
                    [size for f in trial.files() if f not in before and (size := f.stat().st_size)],
                    seconds,
                )
        return self._baselines[route, sound]

    def try_fault(self, fault, seed, *, route=None, folder=None, sabotage=None):
        """Whether the fault struck, and the checks that failed, each with what it found."""
        random = Random(f"{fault} {seed}")
        route = route or random.choice(self.workload.routes)
        sound = random.random() < 0.5 or fault == "model changes"
        for model in (True, False) if fault == "model changes" else (sound,):
            self.baseline(route, model)
        with Trial(self, route, sound, folder or self.scratch / "pack", random, sabotage) as trial:
            # Asking afresh after a finished command is meant to pay again.
            trial.fresh = (
                self.workload.takes_fresh and fault == "file-size limit" and random.random() < 0.5
            )
            struck = FAULTS[fault](trial)
            trial.fresh &= struck
            trial.resume()
            return struck, trial.problems


class Trial:
    def __init__(self, rig, route, sound, folder, random=None, sabotage=None):
        self.workload, self.server, self.folder = rig.workload, rig.server, folder
        self.random, self._sabotage = random, sabotage
        self.baseline = lambda sound: rig.baseline(route, sound)
        self.faults, self.problems = {}, {}
        self.answered = {True: Counter(), False: Counter()}
        """How often each model has answered each prompt."""
        self.asked = self.stops = self.torn = 0
        self.fresh = False
        self._changes_at = None
        self._scripts = {model: self.workload.script(model) for model in (True, False)}
        shutil.copytree(rig.template(route), folder)
        self.server.calls.clear()
        self.server.script = self._answer
        self.serve(sound)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)

    @property
    def expected(self):
        return self.baseline(self.sound)

    def serve(self, sound):
        self.sound = sound
        self.server.models["judge:latest"] = f"digest-{sound}"

    def change_model(self, at):
        self._changes_at = at

    def _answer(self, call):
        number, self.asked = self.asked, self.asked + 1
        if number == self._changes_at:
            self.serve(sound=False)
        if number in self.faults:
            return self.faults[number]
        self.answered[self.sound][call.prompt] += 1
        version = None if call.protocol == "ollama" else f"judge-{self.sound}"
        return Say(self._scripts[self.sound](call), version=version, delay=0.002)

    def some_call(self):
        return self.random.randrange(self.expected.calls.total())

    def start(self, limits=None):
        commands = self.workload.commands(self.folder)
        commands[0] += ["--fresh"] * self.fresh
        return Forked(commands, limits=limits, prepare=self._sabotage)

    def await_call(self, number, command):
        while self.asked <= number and not command.ended(0.001):
            pass

    def stop(self, command, signal):
        self.stops += command.signal(signal)

    def finish(self, command):
        """Wait for a command, and check what it left behind."""
        command.wait()
        for path in self.files():
            if problem := self._damage(path):
                self.problems[CORRUPT] = f"{path.relative_to(self.folder)}: {problem}"
                return command
        if undue := self.workload.vouched(self.folder, command.output) - self.expected.vouched:
            self.problems[ADMITTED] = str(sorted(undue))[:200]
        return command

    def resume(self):
        self.faults = {}
        command = self.finish(self.start())
        if CORRUPT not in self.problems and self.result(command) != self.expected.result:
            self.problems[DIFFERS] = command.message or _difference(
                self.result(command), self.expected.result
            )
        # Lost calls put off an early stop, so a prompt may be new; none may be answered again.
        usual = self.expected.calls
        again = sum(max(0, n - (usual[p] or 1)) for p, n in self.answered[self.sound].items())
        if again > (allowed := CONCURRENCY * self.stops + self.torn):
            self.problems[PAID_TWICE] = f"{again} calls, and only {allowed} were in flight"

    def result(self, command):
        output = command.output and {k: v for k, v in command.output.items() if k != "calls"}
        stored = {
            str(path.relative_to(self.folder)): json.loads(path.read_bytes())
            for path in self.files()
            if path.suffix == ".json" and "results" not in path.parts
        }
        return _lasting({"exit": command.code, "output": output, "files": stored})

    def files(self):
        """But for locks, and the hidden drafts that a kill leaves and nothing reads."""
        return [p for p in self.folder.rglob("*") if p.is_file() and not p.name.startswith(".")]

    def ledgers(self):
        return [p for p in self.folder.rglob("*.jsonl") if p.parent.name in _JOURNAL_FOLDERS]

    def _damage(self, path):
        text = path.read_text("utf-8")
        if "evidence" in path.parts:  # a research pack's own
            return None
        if path.suffix == ".jsonl":
            torn = sum(not _parses(line) for line in text.splitlines())
            # voirdire passes over a torn line in its own journals. Other tools read the rest.
            is_own = path.parent.name in _JOURNAL_FOLDERS or path.name in _OWN_JOURNALS
            return torn > (self.stops + self.torn) * is_own and f"{torn} torn lines"
        if path.suffix == ".json":
            return not _parses(text) and "not JSON"
        ending = {".html": "</html>", ".svg": "</svg>", ".md": ""}.get(path.suffix)
        whole = ending is None or (text.endswith("\n") and text.rstrip().endswith(ending))
        return not whole and "cut short"


def _parses(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _lasting(value):
    if isinstance(value, dict):
        keys = [key for key in value if key not in _VARYING and not key.endswith(("_at", "_ms"))]
        if str(value.get("name")).startswith("latency"):
            keys = ["name", "verdict"]
        if "assessor" in value:  # numbered among those in the gym's history
            keys.remove("version")
        return {key: _lasting(value.get(key)) for key in keys}
    return [_lasting(part) for part in value] if isinstance(value, list) else value


def _difference(found, expected, at=""):
    if isinstance(found, list) and isinstance(expected, list):
        found, expected = dict(enumerate(found)), dict(enumerate(expected))
    if not (isinstance(found, dict) and isinstance(expected, dict)):
        return f"{at}: {found!r:.100}, not {expected!r:.100}"
    key = next(key for key in found | expected if found.get(key, ...) != expected.get(key, ...))
    return _difference(found.get(key), expected.get(key), f"{at}/{key}")
