"""Every reply, appended as it arrives, so that nothing paid for is lost or paid for twice."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from voirdire.errors import InputError
from voirdire.files.journal import Journal, read_journal
from voirdire.files.storage import digest
from voirdire.models.protocol import Cause, Reply, Request

FORMAT_VERSION = 1
LEDGERS_FOLDER = ".voirdire"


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
    """The replies of one judge since its last fresh start. The newest reply to a request counts."""

    def __init__(self, path: Path, journal: Journal, *, fresh: bool) -> None:
        self.path, self._journal = path, journal
        self._answers: dict[str, Answer] = {}
        self.version: str | None = None
        """The version that the server last reported."""
        self.last_reply_at = 0.0
        """As of its opening."""
        self.start: str | None = None
        """Names this set of replies: a new ledger, or a fresh start, has a new one."""
        self._fresh_unfinished = False
        self._load(path)
        if self.start is None or (fresh and not self._fresh_unfinished):
            header = {"format_version": FORMAT_VERSION, "start": uuid4().hex, "fresh": fresh}
            journal.append(header)
            self._begin(header)
        # A function that only ever raised was broken or misconfigured, and never judged.
        if all(answer.reply.failure is Cause.EXCEPTION for answer in self._answers.values()):
            self._answers = {}

    def _load(self, path: Path) -> None:
        for record in read_journal(path):
            if "key" in record:
                answer = self._answers[record["key"]] = _answer(path, record)
                self.version = answer.reply.version or self.version
                self.last_reply_at = answer.at
            elif record.get("fresh") == "finished":
                self._fresh_unfinished = False
            elif record.get("format_version") == FORMAT_VERSION:
                self._begin(record)
            else:
                raise InputError(f"{path} is in a ledger format that needs a newer voirdire")

    def _begin(self, header: dict[str, Any]) -> None:
        self._answers = {}
        self.start = str(header.get("start"))
        self._fresh_unfinished = bool(header.get("fresh"))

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

    @property
    def size(self) -> int:
        """The bytes of its file that this command knows of."""
        return self._journal.size

    def finish(self) -> None:
        """End a fresh start. Until then, asking for one again resumes it."""
        if self._fresh_unfinished:
            with Journal(self.path) as journal:  # its own is closed by now
                undisturbed = journal.size == self.size
                journal.append({"fresh": "finished"})
            self._journal = journal if undisturbed else self._journal
            self._fresh_unfinished = False


class NoLedger(Ledger):
    """Keeps nothing, on disk or in memory."""

    def __init__(self) -> None:
        self._answers = {}
        self.start = None
        self._fresh_unfinished = False

    def add(self, answer: Answer) -> None:
        pass


def _answer(path: Path, record: dict[str, Any]) -> Answer:
    try:
        failure = Cause(record["failure"]) if record["failure"] else None
        input_tokens, output_tokens = record["tokens"]
        version = record["version"] and sys.intern(record["version"])
        reply = Reply(record["text"], failure, input_tokens, output_tokens, version)
        return Answer(record["key"], reply, record["at"], record["seconds"])
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path}: the reply {record['key']} is damaged; delete its line") from None
