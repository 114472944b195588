"""Reading one organization's review examples, and placing its changes in time."""

import re
import reprlib
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from posixpath import splitext
from typing import Any
from unicodedata import normalize

from voirdire.errors import InputError
from voirdire.files.storage import digest
from voirdire.files.tables import read_list, read_rows
from voirdire.study.plan import Windows

REQUIRED = ("id", "project", "change_id", "created", "path", "comments", "before", "after")
MAX_EXAMPLES = 100_000
MAX_CHARACTERS = 100_000_000
MAX_EXAMPLE_CHARACTERS = 200_000
MAX_LENGTH_RATIO = 5

_LIST = re.compile(r"""\s*\[\s*["'\]]""")  # as opposed to a comment that opens with [nit]


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A commented hunk and its rewrite. Two examples are equal only if they are one object."""

    id: str
    project: str
    change_id: str
    created: datetime
    path: str
    comments: tuple[str, ...]
    before: str
    after: str
    digest: str
    """Of all the other fields."""

    @property
    def file_type(self) -> str:
        name = self.path.rpartition("/")[2]
        return splitext(name)[1].lower() or name

    @property
    def characters(self) -> int:
        return len(self.before) + len(self.after) + sum(map(len, self.comments))

    @property
    def well_formed(self) -> bool:
        """It has a comment, and neither side is blank or over five times as long as the other."""
        shorter, longer = sorted((len(self.before), len(self.after)))
        blank = not all(text.strip() for text in (self.before, self.after, "".join(self.comments)))
        return not blank and longer <= MAX_LENGTH_RATIO * shorter


def rows_digest(examples: Iterable[Example]) -> str:
    """Identifies rows and their order."""
    return digest([example.digest for example in examples])


def read_corpus(path: Path) -> tuple[str | None, list[Example]]:
    """The organization that the rows name, if they do, and the rows by (created, id)."""
    examples, problems, organizations = [], [], set()
    characters = 0
    for row in read_rows(path, (*REQUIRED, "org", "planted")):
        try:
            examples.append(example := _example(row.values))
            characters += example.characters
        except ValueError as error:
            problems.append(f"{row.where}: {error}")
        organizations.add(normalize("NFKC", str(row.values.get("org") or "")).strip().lower())
        if len(examples) + len(problems) > MAX_EXAMPLES or characters > MAX_CHARACTERS:
            raise InputError(
                f"{path} is past the limit of {MAX_EXAMPLES:,} examples and {MAX_CHARACTERS:,} "
                "characters; take a sample of its changes"
            )
    if problems:
        raise InputError.listing(path, problems)
    if not examples:
        raise InputError(f"{path} holds no examples")
    if len(named := sorted(organizations - {""})) > 1:
        raise InputError(f"{path} mixes the organizations {named[:5]}; give each its own file")
    _check_projects(path, {example.project for example in examples})
    examples.sort(key=lambda example: (example.created, example.id))
    return next(iter(named), None), examples


def _check_projects(path: Path, projects: set[str]) -> None:
    """One project under two spellings could end up in both halves."""
    spelt: dict[str, str] = {}
    for project in sorted(projects):
        if (other := spelt.setdefault(project.casefold().rstrip("."), project)) != project:
            raise InputError(
                f"{path} has the projects {other!r} and {project!r}; "
                "spell them alike if they are one, or else rename one"
            )


def _example(values: dict[str, Any]) -> Example:
    if missing := [name for name in REQUIRED if values.get(name) is None]:
        raise ValueError(f"no {', '.join(missing)}; a row needs {', '.join(REQUIRED)}")
    if str(values.get("planted") or "").strip().lower() not in ("", "false", "0", "no"):
        raise ValueError("the row is marked as planted, and a study reads only real conventions")
    fields = (
        _name(values, "id"),
        normalize("NFKC", _name(values, "project")),
        _name(values, "change_id"),
        _moment(values["created"]),
        _name(values, "path"),
        tuple(_text(comment, "each comment") for comment in _comments(values["comments"])),
        _text(values["before"], "before"),
        _text(values["after"], "after"),
    )
    example = Example(*fields, digest(fields))
    if example.characters > MAX_EXAMPLE_CHARACTERS:
        raise ValueError(f"the example is past the limit of {MAX_EXAMPLE_CHARACTERS:,} characters")
    return example


def _name(values: dict[str, Any], key: str) -> str:
    value = values[key]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not (name := (str(value) if type(value) is int else _text(value, key)).strip()):
        raise ValueError(f"{key} is empty")
    return name


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be text, not {reprlib.repr(value)}")
    value.encode()  # a lone surrogate, which no tokenizer takes, raises a ValueError here
    return value.replace("\r\n", "\n")


def _comments(value: object) -> list[Any]:
    if isinstance(value, str) and not _LIST.match(value):
        return [value] if value.strip() else []
    try:
        return read_list(value)
    except ValueError as error:
        raise ValueError(f"comments: {error}") from None


def _moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).strip().replace("/", "-"))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(
            f"created is {reprlib.repr(value)}; write it as 2025-01-31 or 2025-01-31T09:30:00Z"
        ) from None


def by_change(examples: Iterable[Example]) -> dict[str, list[Example]]:
    """Each change's rows, with the changes in first-seen order."""
    changes: dict[str, list[Example]] = {}
    for example in examples:
        changes.setdefault(example.change_id, []).append(example)
    return changes


def split_windows(examples: Sequence[Example], windows: Windows) -> dict[str, list[Example]]:
    """Each change, whole, in the window of its earliest row. Rows must come oldest first."""
    split: dict[str, list[Example]] = {"pilot": [], "train": [], "dev": [], "test": []}
    parts, edges = list(split.values()), [day for _, day in windows]
    for change, rows in by_change(examples).items():
        day = rows[0].created.date()
        if not 0 < (place := bisect_right(edges, day)) < len(edges):
            raise InputError(
                f"the change {change!r} of {day} lies in no window ({windows.pilot} to "
                f"{windows.end}); widen the windows in the plan, or remove its rows"
            )
        parts[place - 1].extend(rows)
    return split
