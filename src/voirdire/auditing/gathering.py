"""From one or two tables to rows of verdicts, each with its answers, item, group and slice."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from voirdire.auditing.conditions import Condition, comparable, meeting
from voirdire.auditing.settings import ONLY, Settings
from voirdire.auditing.table import Column, Source, Table, read_table
from voirdire.errors import InputError
from voirdire.stats.distinct import Numbers, first_of_each, number_rows, places, renumber

MOST_RATERS = 100
MOST_SLICES = 5000


@dataclass(frozen=True)
class Gathered:
    verdicts: Table
    answers: Table
    answer_rows: Numbers
    """For each row of verdicts, its rows of answers: a column a rater, and -1 for none."""
    items: Numbers
    groups: Numbers
    slices: Numbers
    slice_names: list[list[str]]
    """For each slice, its value in each `by` column."""
    skipped: int
    """Answered items that have no verdict, and were left out on request."""
    unfiltered: Table
    """The answers before `where`, which may leave none with some label."""


def gather(source: Source, expected_from: Source | None, settings: Settings) -> Gathered:
    conditions = [Condition.read(text) for text in settings.where]
    verdicts, answers = _read(source, expected_from, settings, [c.column for c in conditions])
    ids = settings.id or (["id"] if "id" in verdicts.columns else [])
    for option in ("rater", "combine"):
        if getattr(settings, option) and not ids:
            raise InputError(f"--{option} needs --id: the column that names each item")
    skipped, unfiltered = 0, verdicts if answers is None else answers
    if answers is not None:
        if not ids:
            raise InputError(f"{verdicts.name} has no column `id`; name the one to join by: --id")
        verdicts, answers, rows, skipped = _join(verdicts, answers, ids, conditions, settings)
    else:
        if settings.unjudged:
            raise InputError("--unjudged is for the answers of --expected-from")
        answers = verdicts = _filtered(verdicts, conditions)
        rows = np.arange(len(verdicts))[:, None]
        if settings.rater:
            verdicts, rows = _raters_in_rows(verdicts, ids, settings)
    items = _keys([verdicts], ids)[0] if ids else np.arange(len(verdicts))
    group = settings.group or ("group" if "group" in verdicts.columns else None)
    groups = _merged(items, _keys([verdicts], [group])[0]) if group else items
    slices, names = _slices(verdicts, settings)
    return Gathered(verdicts, answers, rows, items, groups, slices, names, skipped, unfiltered)


def _read(
    source: Source, expected_from: Source | None, settings: Settings, filters: list[str]
) -> tuple[Table, Table | None]:
    dimensions = settings.dimensions or [ONLY]
    judged = [column for name in dimensions for column in settings.verdict_columns(name)]
    expected = [column for name in dimensions for column in settings.answer_columns(name)]
    shared = [*(settings.id or ["id"]), settings.group or "group", *filters, *settings.by]
    shared += [settings.rater] if settings.rater else []
    if expected_from is None:
        if same := set(judged) & set(expected):
            raise InputError(f"the column {same.pop()!r} can't be both expected and judged")
        return read_table(source, dict.fromkeys([*expected, *judged, *shared])), None
    verdicts = read_table(source, dict.fromkeys([*judged, *shared]))
    answers = read_table(expected_from, dict.fromkeys([*expected, *shared]))
    return verdicts, replace(answers, name=answers.name.replace("the table", "expected_from"))


def _filtered(table: Table, conditions: Sequence[Condition]) -> Table:
    if not conditions:
        return table
    if not (met := meeting(table, conditions)).any():
        raise InputError(f"no row of {table.name} meets all of {', '.join(map(str, conditions))}")
    return table.take(met)


def _keys(
    tables: Sequence[Table], names: Sequence[str], loose: Sequence[str] = ()
) -> list[Numbers]:
    """For each table, numbers that rows share if these cells do. A blank id matches no other."""
    columns = [_ids([table.column(name) for table in tables]) for name in names]
    for name in loose:
        columns.append(
            _numbered([table.column(name) for table in tables], partial(map, comparable))
        )
    return np.split(number_rows(columns), np.cumsum([len(table) for table in tables])[:-1])


def _ids(columns: list[Column]) -> Numbers:
    codes = _numbered(columns, _whole) if len(columns) > 1 else columns[0].codes.copy()
    blank = np.concatenate([column.blank for column in columns])
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return codes


def _numbered(columns: list[Column], keys: Callable[[list[str]], Iterable[Hashable]]) -> Numbers:
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    number = numbers.__getitem__
    return np.concatenate(
        [np.fromiter(map(number, keys(c.texts)), np.int64)[c.codes] for c in columns]
    )


def _whole(ids: list[str]) -> list[str]:
    """pandas writes the id 7 as 7.0 once its column has a gap."""
    return [text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text for text in ids]


def _join(
    verdicts: Table,
    answers: Table,
    ids: list[str],
    conditions: Sequence[Condition],
    settings: Settings,
) -> tuple[Table, Table, Numbers, int]:
    """A condition holds in each table that has its column, and `by` columns in both must match."""
    theirs = [c for c in conditions if c.column in answers.columns]
    borrowed = {c.column for c in theirs} | {*settings.by, settings.group or "group"}
    borrowed = (borrowed & answers.columns.keys()) - verdicts.columns.keys()
    matched = [name for name in settings.by if name in answers.columns and name not in borrowed]
    own_keys, their_keys = _keys([verdicts, answers], ids, matched)
    unjudged = ~np.isin(their_keys, own_keys)
    if unjudged.all():
        raise InputError(
            f"no {ids[0]} of {answers.name} is in {verdicts.name}: one has "
            f"{answers.column(ids[0]).text(0)!r}, the other {verdicts.column(ids[0]).text(0)!r}"
        )
    kept = meeting(verdicts, [c for c in conditions if c.column not in borrowed])
    their_kept = meeting(answers, theirs)
    if any(c.column in borrowed for c in theirs):
        kept &= np.isin(own_keys, their_keys[their_kept])
    if not kept.any() or not their_kept.any():
        raise InputError(f"no row meets all of {', '.join(map(str, conditions))}")
    if not their_kept.all():
        answers = answers.take(their_kept)
        their_keys, unjudged = their_keys[their_kept], unjudged[their_kept]
    if not kept.all():
        verdicts, own_keys = verdicts.take(kept), own_keys[kept]
    missing = np.flatnonzero(unjudged & (places(their_keys) == 0))
    if len(missing) and not settings.unjudged:
        raise answers.problem(
            missing[0],
            f"this item has no row in {verdicts.name} ({len(missing):,} in all). If the judge "
            "was asked and gave nothing, pass `--unjudged fail`; if it wasn't, `--unjudged skip`",
        )
    if len(missing) and settings.unjudged == "fail":
        verdicts = _with_blank_rows(verdicts, answers, missing, settings)
        own_keys = np.concatenate([own_keys, their_keys[missing]])
    rows = _rows_by_key(answers, their_keys, own_keys, settings.rater)
    columns = {name: _borrowed(answers, name, rows) for name in borrowed & _spread_over(settings)}
    skipped = len(missing) if settings.unjudged == "skip" else 0
    return replace(verdicts, columns=verdicts.columns | columns), answers, rows, skipped


def _spread_over(settings: Settings) -> set[str]:
    return {*settings.by, settings.group or "group"}


def _with_blank_rows(verdicts: Table, answers: Table, rows: Numbers, settings: Settings) -> Table:
    """Add a row with no verdict for some answers, with what they say of its id and slice."""
    known = {*(settings.id or ["id"]), *_spread_over(settings)} & answers.columns.keys()
    columns = {}
    for name, own in verdicts.columns.items():
        added = answers.columns[name].take(rows) if name in known else own.take(rows * 0 - 1)
        texts = list(dict.fromkeys(own.texts + added.texts))
        columns[name] = Column(texts, _numbered([own, added], iter))
    return replace(verdicts, columns=columns, origins=np.pad(verdicts.origins, (0, len(rows))))


def _rows_by_key(answers: Table, keys: Numbers, wanted: Numbers, rater: str | None) -> Numbers:
    """The rows with each wanted key, a column a rater."""
    order = np.arange(len(keys))
    if rater:
        raters = answers.column(rater).codes
        if (again := places(number_rows([keys, raters])) > 0).any():
            raise answers.problem(
                int(again.argmax()),
                f"this {rater} has a second row for one item; choose among them with --where, "
                "or name every column that tells items apart with --id",
            )
        order = np.argsort(renumber(np.array(answers.column(rater).texts))[raters], kind="stable")
    place = places(keys[order])
    if place.max() >= MOST_RATERS:
        problem = f"one id has over {MOST_RATERS} answers; --id must name each item"
        raise answers.problem(order[place.argmax()], problem)
    rows = np.full((max(keys.max(), wanted.max()) + 1, place.max() + 1), -1)
    rows[keys[order], place] = order
    return np.asarray(rows[wanted])


def _borrowed(answers: Table, name: str, rows: Numbers) -> Column:
    codes = answers.columns[name].codes[rows]
    if (differs := (codes != codes[:, :1]) & (rows >= 0)).any():
        problem = f"{name} differs between the rows of one item; choose one value with --where"
        raise answers.problem(rows[differs][0], problem)
    return answers.columns[name].take(rows[:, 0])


def _raters_in_rows(table: Table, ids: list[str], settings: Settings) -> tuple[Table, Numbers]:
    """One row for each item, from a table that repeats the verdict beside every rating."""
    [keys] = _keys([table], ids, settings.by)
    first = first_of_each(keys)
    rows = _rows_by_key(table, keys, keys[first], settings.rater)
    for dimension in settings.dimensions or [ONLY]:
        for name in settings.verdict_columns(dimension):
            codes = table.column(name).codes
            if (differs := codes != codes[first][keys]).any():
                problem = f"{name} differs from the item's first row; with --rater it must repeat"
                raise table.problem(int(differs.argmax()), problem)
    return table.take(first), rows


def _merged(items: Numbers, groups: Numbers) -> Numbers:
    """Groups, joined wherever one item stands in several."""
    if (groups == groups[first_of_each(items)][items]).all():
        return groups
    from scipy.sparse import coo_array, csgraph

    size = int(items.max() + groups.max()) + 2
    links = coo_array((np.ones(len(items)), (items, groups + items.max() + 1)), (size, size))
    return renumber(csgraph.connected_components(links.tocsr(), directed=False)[1][items])


def _slices(table: Table, settings: Settings) -> tuple[Numbers, list[list[str]]]:
    if not settings.by:
        return np.zeros(len(table), dtype=np.int64), []
    [slices] = _keys([table], [], settings.by)
    if slices.max() >= MOST_SLICES:
        raise InputError(f"--by makes {slices.max() + 1:,} slices; the limit is {MOST_SLICES:,}")
    columns = [table.column(name) for name in settings.by]
    return slices, [[column.text(row) for column in columns] for row in first_of_each(slices)]
