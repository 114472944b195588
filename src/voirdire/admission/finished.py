"""A large exam that has finished isn't worked through again while nothing that it rests on changes.

Its mark holds the hash of every file that it read or wrote. On any difference the exam is run
from the ledger as usual, so a mark can be lost or deleted at no cost but time.
"""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from voirdire import version
from voirdire.admission.bindings import ModelIdentity
from voirdire.admission.exam import Exam
from voirdire.admission.history import count_attempts, history_path
from voirdire.admission.labels import labels_path
from voirdire.admission.receipt import Receipt, read_receipt_data
from voirdire.admission.store import receipt_path
from voirdire.engine.engine import call_shape
from voirdire.engine.ledger import LEDGERS_FOLDER
from voirdire.engine.versions import CHANGES_FILE
from voirdire.errors import InputError
from voirdire.files.config import Strict
from voirdire.files.storage import digest, file_digest, file_stamp, read_text, safe_name, write_text
from voirdire.judges.judge import Judge
from voirdire.judges.profile import Profile
from voirdire.models.protocol import Cause
from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings

FEWEST_ITEMS = 2000
"""A smaller exam takes under a second to work through."""
_MAX_BYTES = 2**16
_PACKAGE = Path(__file__).parent.parent


class _Mark(Strict):
    format_version: Literal[1] = 1
    question: str
    created_at: datetime
    """The receipt's."""
    receipt: str
    ledgers: list[str]
    """Like `receipt`, relative to the pack."""
    sizes: list[int | None]
    digests: list[str | None]


class Finished:
    """One profile's mark. Make it before the suite is read, to notice an edit during the run."""

    def __init__(self, pack: Path, name: str, profile: Profile, design: object) -> None:
        """`design` is whatever else was asked for that shapes the receipt."""
        self._pack, self._name, self._profile, self._design = pack, name, profile, design
        self._path = pack / LEDGERS_FOLDER / f"finished-{safe_name(name, 'profile')}.json"
        _, self._source, suite = profile.locate_suite(pack)
        self._inputs = [suite, labels_path(pack), pack / LEDGERS_FOLDER / CHANGES_FILE]
        self._as_found = [*map(file_stamp, self._inputs)]

    async def recall(self) -> tuple[Receipt, Path] | None:
        """The receipt and its path, if running the exam again would only repeat them."""
        if not ((mark := self._read()) and (code := _running_code())):
            return None
        judge, path = self._profile.judge(self._pack), self._pack / mark.receipt
        if mark.question != self._question(judge, code):
            return None
        files = self._files(path, [self._pack / ledger for ledger in mark.ledgers])
        if mark.sizes != [*map(_size, files)] or mark.digests != [*map(_digest, files)]:
            return None
        receipt = Receipt.model_validate(read_receipt_data(path))
        # Another command may have written between the receipt and the mark.
        stands = (
            receipt.created_at == mark.created_at
            and receipt_path(self._pack, self._name, receipt.suite) == path
            and receipt.attempts == count_attempts(self._pack, receipt)
        )
        for role, settings in judge.models.items():
            stands = stands and await self._serves(settings, receipt.judge.models[role])
        return (receipt, path) if stands else None

    def mark(self, exam: Exam, receipt: Receipt, path: Path) -> None:
        """Call once the job has finished, and the receipt and its reports are written."""
        if receipt.suite.size < FEWEST_ITEMS or _would_ask_again(receipt, exam.judge):
            return
        if not (code := _running_code()):
            return
        ledgers = {e.ledger.path: e.ledger.size for e in exam.judge.engines.values()}
        files = self._files(path, [*ledgers])
        mark = _Mark(
            question=self._question(exam.judge, code),
            created_at=receipt.created_at,
            receipt=path.relative_to(self._pack).as_posix(),
            ledgers=[ledger.relative_to(self._pack).as_posix() for ledger in ledgers],
            sizes=[*map(_size, files)],
            digests=[*map(_digest, files)],
        )
        unedited = self._as_found == [*map(file_stamp, self._inputs)]
        if unedited and all(_size(ledger) == size for ledger, size in ledgers.items()):
            with suppress(OSError):  # the results are safe, and a full disk mustn't deny that
                write_text(self._path, mark.model_dump_json())

    def _read(self) -> _Mark | None:
        with suppress(InputError, ValidationError):
            return _Mark.model_validate_json(read_text(self._path, max_bytes=_MAX_BYTES))
        return None

    def _files(self, receipt: Path, ledgers: list[Path]) -> list[Path]:
        reports = map(receipt.with_suffix, (".json", ".md", ".html"))
        history = history_path(self._pack)
        ignores = (folder / ".gitignore" for folder in (history.parent, self._path.parent))
        return [*self._inputs, *ledgers, *reports, history, *ignores]

    def _question(self, judge: Judge, code: str) -> str:
        settings = json.dumps(self._profile.model_dump(mode="json"))  # their order shows in reports
        return digest([self._name, settings, self._source, judge.prompts, self._design, code])

    async def _serves(self, settings: ModelSettings, examined: ModelIdentity) -> bool:
        model = build_model(settings, self._pack)
        if model.stored_digest() not in (None, examined.digest):
            return False  # before it is opened, or a changed function would be imported twice
        try:
            served = await model.open()
        finally:
            await model.close()
        now = digest([model.address(), call_shape(model), served])
        return now == digest([examined.address, examined.options, examined.digest])


def _running_code() -> str | None:
    """A hash of the package, as two installs from git can share a version number.

    `None` if it has been upgraded under this process, which then runs other code than its files'.
    """
    files = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css"))
    code = digest([*map(_digest, files)])
    stamps = map(file_stamp, files)
    return code if all(stamp and stamp.changed < version.IMPORTED_AT for stamp in stamps) else None


def _would_ask_again(receipt: Receipt, judge: Judge) -> bool:
    """What the budget left unasked, calls lost on the way, and a function that only raised."""
    causes = {answer.reply.failure for role in judge.answers.values() for answer in role.values()}
    return receipt.cut_short or receipt.lost_calls > 0 or causes == {Cause.EXCEPTION}


def _size(path: Path) -> int | None:
    return stamp.size if (stamp := file_stamp(path)) else None


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None
