"""Every reply, appended as it arrives, so that nothing paid for is lost or paid for twice."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voirdire.errors import InputError
from voirdire.files.journal import Journal, read_journal
from voirdire.files.storage import digest
from voirdire.models.protocol import Cause, Reply, Request

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply, with when it came and what it took."""

    key: str
    reply: Reply
    at: float
    """Seconds since the epoch."""
    seconds: float
    """Time spent on the call; a batch's time is shared among its requests."""


def request_key(request: Request) -> str:
    """Identifies a request within one ledger, whose name covers the model and its options."""
    shape = [request.messages, request.schema, request.choices, request.fields, request.text_pair]
    return digest([shape, request.run])[:32]


class Ledger:
    """The replies of one judge. The newest reply to a request is the one that counts."""

    def __init__(self, path: Path, journal: Journal, *, fresh: bool) -> None:
        self._journal = journal
        self._answers: dict[str, Answer] = {}
        self.version: str | None = None
        """The version that the server last reported."""
        self.fresh_starts = 0
        """How many times everything was asked anew."""
        self._fresh_unfinished = False
        has_header = self._load(path)
        if not has_header:
            journal.append({"format_version": FORMAT_VERSION})
        if fresh and not self._fresh_unfinished:
            journal.append({"fresh": "begun"})
            self.fresh_starts += 1
            self._fresh_unfinished = True
            self._answers = {}

    def _load(self, path: Path) -> bool:
        has_header = False
        since_fresh = self._answers
        earlier: dict[str, Answer] = {}
        for record in read_journal(path):
            if "key" in record:
                answer = since_fresh[record["key"]] = _answer(path, record)
                self.version = answer.reply.version or self.version
            elif "lost" in record:
                earlier.pop(record["lost"], None)
            elif record.get("fresh") == "begun":
                earlier |= since_fresh
                since_fresh = {}
                self.fresh_starts += 1
                self._fresh_unfinished = True
            elif record.get("fresh") == "finished":
                self._fresh_unfinished = False
            elif record.get("format_version") == FORMAT_VERSION:
                has_header = True
            else:
                raise InputError(f"{path} is in a ledger format that needs a newer voirdire")
        self._answers = since_fresh if self._fresh_unfinished else earlier | since_fresh
        return has_header

    def get(self, key: str) -> Answer | None:
        """The stored answer, unless it came from a version that the server has since replaced."""
        answer = self._answers.get(key)
        return answer if answer and answer.reply.version in (None, self.version) else None

    def add(self, answer: Answer) -> None:
        reply = answer.reply
        self._journal.append(
            {
                "key": answer.key,
                "at": answer.at,
                "seconds": answer.seconds,
                "text": reply.text,
                "failure": reply.failure,
                "tokens": [reply.input_tokens, reply.output_tokens],
                "version": reply.version,
            }
        )
        self._answers[answer.key] = answer
        self.version = reply.version or self.version

    def lose(self, key: str) -> None:
        """Note a call lost during a fresh start, so that an older reply can't stand in for it."""
        if self._fresh_unfinished:
            self._journal.append({"lost": key})

    def finish(self) -> None:
        """End a fresh start. Until then, any command resumes it and older replies don't count."""
        if self._fresh_unfinished:
            self._journal.append({"fresh": "finished"})
            self._fresh_unfinished = False


class NoLedger(Ledger):
    """Keeps nothing, on disk or in memory."""

    def __init__(self) -> None:
        self._answers = {}
        self.fresh_starts = 0
        self._fresh_unfinished = False

    def add(self, answer: Answer) -> None:
        pass


def _answer(path: Path, record: dict[str, Any]) -> Answer:
    try:
        failure = Cause(record["failure"]) if record["failure"] else None
        input_tokens, output_tokens = record["tokens"]
        reply = Reply(record["text"], failure, input_tokens, output_tokens, record["version"])
        return Answer(record["key"], reply, record["at"], record["seconds"])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path}: the reply {record['key']} is damaged; delete its line") from None
