"""Settling one profile's labels: those that are missing, then those that its judge disputes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from voirdire.admission.labels import LabelChange, labels_path, read_changes, read_label
from voirdire.admission.layout import is_held_out
from voirdire.admission.receipt import Receipt, ReceiptError, read_receipt
from voirdire.admission.store import receipts_folder
from voirdire.errors import InputError
from voirdire.files.journal import Journal, lock_path
from voirdire.files.links import lies_within
from voirdire.files.storage import digest, file_stamp
from voirdire.files.tables import SPREADSHEETS
from voirdire.judges.cases import Case
from voirdire.judges.profile import Profile
from voirdire.report.safety import inert_cell
from voirdire.suites.items import ROLES, Item, content_of, name_in, typed_cells, visible_fields
from voirdire.view.answers import dimensions_of, value_for
from voirdire.view.suite_file import ChangedError, SuiteFile


@dataclass(frozen=True)
class Question:
    """An item to label."""

    id: str
    fields: dict[str, Any]
    """What the judge sees of it."""
    label: str | None
    stamp: str
    """Give this back with a label, which is then refused if the item has changed since."""
    verdict: str | None = None
    """Only a disagreement has one."""
    reason: str = ""


class _Step(NamedTuple):
    change: LabelChange
    old_source: str | None


class Labelling:
    """A profile's suite, open for labelling. Each change is saved before its call returns."""

    def __init__(self, pack: Path, name: str, profile: Profile) -> None:
        self.name, self.profile, self._pack = name, profile, pack
        self.choices, self.dimensions = profile.choices(), dimensions_of(profile)
        location = profile.locate_suite(pack)
        self.source = location.source
        for written in (location.path, labels_path(pack)):
            if not lies_within(written, pack):
                raise InputError(f"{written} lies outside the pack; copy it in to label here")
        self._judge = profile.judge(pack)
        names = (*ROLES, *self._judge.fields, *profile.columns)
        self._columns = {name: profile.columns.get(name, name) for name in names}
        self._file = SuiteFile(location.path.resolve(), set(self._columns.values()))
        self._places: dict[str, int] = {}
        self._blind: dict[str, datetime] = {}
        """When an item was found with no label. No verdict from before then is given out."""
        self._steps: list[_Step] = []
        self._judged: set[str] = set()
        self._disputed: dict[str, Case] = {}
        self._receipts: dict[object, Receipt] = {}
        self.refresh()

    def refresh(self) -> None:
        """Read the suite and the receipts again. What was done before can still be undone."""
        self._reread()
        known, self._receipts = self._receipts, {}
        for path in receipts_folder(self._pack, self.name).glob("*.json"):
            with suppress(ReceiptError):
                key = path, file_stamp(path)
                self._receipts[key] = known.get(key) or read_receipt(path)
        latest: dict[str, Case] = {}
        for receipt in sorted(self._receipts.values(), key=lambda receipt: receipt.created_at):
            if receipt.suite.source == self.source and receipt.kind == self.profile.kind:
                judged = {case.id: case for case in receipt.cases if case.judgements}
                self._judged |= judged.keys()
                for item_id in judged.keys() & self._blind.keys():
                    if self._blind[item_id] < receipt.created_at:
                        del self._blind[item_id]
                latest |= {} if receipt.suite.split == "holdout" else judged
        holdout = self.profile.holdout or 0
        self._disputed = {k: c for k, c in latest.items() if not is_held_out(c.group, holdout)}

    def unlabelled(self) -> list[str]:
        """The ids of items with no label, or one that the profile doesn't know."""
        return [item_id for item_id in self._places if self._label(item_id) is None]

    def disagreements(self) -> list[str]:
        """The ids of unsettled items that the judge got wrong, worst first. None is held out."""
        last = {one.id: one for one in read_changes(self._pack) if one.suite == self.source}
        severities = {
            case.id: max(self._severities(case))
            for case in self._disputed.values()
            if case.id in self._places and case.id not in self._blind
            if self._label(case.id) == self.profile.describe(case.expected)
            if not (case.id in last and self._still_kept(last[case.id]))
        }
        return sorted(filter(severities.get, severities), key=lambda key: -severities[key])

    def question(self, item_id: str) -> Question:
        fields, label = self._judge.seen(self._item(item_id)), self._label(item_id)
        case = None if label is None or item_id in self._blind else self._disputed.get(item_id)
        answered = [j for j in case.judgements if not j.failure] if case else []
        if not (case and answered):
            return Question(item_id, fields, label, self._stamp(item_id))
        worst = max(answered, key=lambda judgement: self.profile.badness(case, judgement))
        verdict = self.profile.describe(worst.verdict)
        return Question(item_id, fields, label, self._stamp(item_id), verdict, worst.reason)

    def label(self, item_id: str, answer: Any, *, stamp: str | None = None) -> Question:
        """Give an item a label. The one that it has, or `None`, records that it was right.

        Raises:
            InputError: For an unknown item or label, or an item that has changed since `stamp`.
        """
        with self._locked():
            if stamp not in (None, self._stamp(item_id)):
                raise ChangedError(f"{item_id} has changed in {self.source}; look at it again")
            before = self._held(item_id)
            value = before if answer is None else self._value_for(item_id, answer)
            if (label := read_label(self.profile, value)) is None:
                raise InputError(f"{item_id} has no label to keep")
            if label == self._label(item_id):
                self._steps.append(_Step(self._record("keep", item_id, before), None))
            else:
                self._steps.append(self._write("label", item_id, self._file.source_of(value)))
            return self.question(item_id)

    def undo(self) -> Question:
        """Take back the latest step, and return its item."""
        with self._locked():
            if not self._steps:
                raise InputError("there is nothing to undo")
            change, old_source = self._steps[-1]
            if change.id not in self._places or self._held(change.id) != change.after:
                self._steps.pop()
                raise ChangedError(f"{change.id} has since changed in {self.source}, so it stays")
            if change.action == "keep":
                self._record("undo", change.id, change.before)
            else:
                self._write("undo", change.id, old_source)
            self._steps.pop()
            return self.question(change.id)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """With the file as it is now, and no other voirdire about to write it."""
        with FileLock(lock_path(labels_path(self._pack))):
            self._reread()
            yield

    def _value_for(self, item_id: str, answer: Any) -> Any:
        others = (row.values.get(self._columns["expected"]) for row in self._file.rows)
        try:
            value = value_for(self.profile, answer, self._held(item_id), others)
        except ValueError as error:
            raise InputError(str(error)) from None
        if self._file.path.suffix.lower() in SPREADSHEETS and inert_cell(f"{value}") != f"{value}":
            raise InputError(f"a spreadsheet would run the label {value!r} as a formula; rename it")
        return value

    def _write(self, action: str, item_id: str, source: str | None) -> _Step:
        """The journal goes first, so that no crash leaves a change uncounted."""
        place, column = self._places[item_id], self._columns["expected"]
        edited, old_source = self._file.edited(place, column, source)
        change = self._record(action, item_id, edited.rows[place].values.get(column))
        edited.save(instead_of=self._file)
        self._file = edited
        return _Step(change, old_source)

    def _record(self, action: Any, item_id: str, after: Any) -> LabelChange:
        change = LabelChange(
            at=datetime.now(UTC),
            action=action,
            profile=self.name,
            suite=self.source,
            id=item_id,
            content=content_of(self._item(item_id)),
            before=self._held(item_id),
            after=after,
            saw_verdict=item_id in self._judged and item_id not in self._blind,
        )
        with Journal(labels_path(self._pack)) as journal:
            journal.append(change.model_dump(mode="json"))
        return change

    def _reread(self) -> None:
        if (file := self._file.refreshed()) is self._file:
            return
        places: dict[str, int] = {}
        for place, row in enumerate(file.rows):
            try:
                if (item_id := name_in(row.values, self._columns["id"])) is None:
                    raise ValueError(f"{self._columns['id']} is missing")
                if places.setdefault(item_id, place) != place:
                    raise ValueError(f"the id {item_id!r} is used twice")
            except ValueError as error:
                raise InputError(f"{file.path}: {row.where}: {error}") from None
        self._file, self._places = file, places
        self._blind |= dict.fromkeys(self.unlabelled(), datetime.now(UTC))

    def _values(self, item_id: str) -> dict[str, Any]:
        if item_id not in self._places:
            raise ChangedError(f"{self.source} has no item {item_id!r}")
        return self._file.rows[self._places[item_id]].values

    def _item(self, item_id: str) -> Item:
        cells = typed_cells(self._file.path, self._values(item_id))
        return Item(item_id, None, visible_fields(cells, self._columns))

    def _held(self, item_id: str) -> Any:
        return self._values(item_id).get(self._columns["expected"])

    def _label(self, item_id: str) -> str | None:
        return read_label(self.profile, self._held(item_id))

    def _stamp(self, item_id: str) -> str:
        return digest([self._item(item_id).fields, self._held(item_id) or None])[:16]

    def _still_kept(self, change: LabelChange) -> bool:
        now = ("keep", self._held(change.id), content_of(self._item(change.id)))
        return (change.action, change.after, change.content) == now

    def _severities(self, case: Case) -> Iterator[float]:
        return (0 if j.failure else self.profile.severity(case, j.verdict) for j in case.judgements)
