"""Every change made to a label in `voirdire view`.

Mending only the labels that a judge disputes can flatter that judge, so receipts count them.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, JsonValue

from voirdire.admission.exam import Exam
from voirdire.files.config import Strict, validate
from voirdire.files.journal import read_versioned
from voirdire.judges.profile import Profile
from voirdire.suites.items import Item, content_of

FORMAT_VERSION = 1


class LabelChange(Strict):
    format_version: Literal[1] = 1
    at: AwareDatetime
    action: Literal["label", "keep", "undo"]
    profile: str
    suite: str
    id: str
    content: str
    """A hash of the item's fields, by which it is known in a copy of the suite too."""
    before: JsonValue
    after: JsonValue
    """As the suite holds them; null for no label."""
    saw_verdict: bool


def labels_path(pack: Path) -> Path:
    return pack / "calibration" / "labels.jsonl"


def read_changes(pack: Path) -> Iterator[LabelChange]:
    path = labels_path(pack)
    return (validate(LabelChange, record, path) for record in read_versioned(path, FORMAT_VERSION))


def read_label(profile: Profile, held: JsonValue) -> str | None:
    """A suite's cell as people read it, or `None` if it is no label of this profile's."""
    with suppress(ValueError):
        if held not in (None, "") and (expected := profile.read_expected(held)):
            return profile.describe(expected)
    return None


def count_changed_after_verdict(exam: Exam) -> int:
    """The items whose label isn't the one that they had when a verdict on them was first seen."""
    seen: dict[str, list[LabelChange]] = {}
    for change in read_changes(exam.pack):
        if change.saw_verdict and change.action == "label":
            seen.setdefault(change.id, []).append(change)

    def changed(item: Item) -> bool:
        source, content = exam.suite.source, content_of(item)
        first = next((c for c in seen[item.id] if c.suite == source or c.content == content), None)
        now = exam.profile.describe(item.expected)
        return first is not None and read_label(exam.profile, first.before) != now

    return sum(changed(item) for item in exam.layout.items if item.id in seen)
