"""Turning a pipeline's real output into a corpus entry."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voirdire.errors import InputError, suggest
from voirdire.files.config import Strict
from voirdire.files.journal import exclusive
from voirdire.files.json_rows import parse_json
from voirdire.files.links import refuse_links_out
from voirdire.files.rows import MAX_FILE_BYTES, MAX_ROW_CHARACTERS
from voirdire.files.storage import open_text, read_text, untracked_folder, write_text
from voirdire.gym.folder import CORPUS, Gym, ranges_of
from voirdire.gym.results import RESULTS
from voirdire.judges.ranges import Range, find_dimension, plain_number, read_range
from voirdire.suites.items import Item

MAX_OUTPUT_BYTES = MAX_ROW_CHARACTERS // 4
_NAME_KEYS = ("name", "full_name", "fullName", "display_name")


class Harvested(Strict):
    """The entry that was written."""

    id: str
    name: str
    expected: dict[str, Range]
    corpus: Path
    replaced: bool
    dropped: list[str]
    """Dimensions on which the replaced entry had a range, and the new one has none."""


async def harvest_entry(
    gym: Gym,
    slug: str,
    expected: Mapping[str, Any],
    *,
    data_dir: Path | None,
    research: Path | None,
    name: str | None,
    replace: bool,
) -> Harvested:
    """Add one entry. Everything is checked first, and every other line stays as it was."""
    refuse_links_out(gym.pack, gym.corpus.relative_to(gym.pack))
    ranges = _ranges(gym, expected)
    source = _source(data_dir or gym.pack / Path(gym.settings.data_dir).expanduser(), slug)
    slug = source.name
    enrichment = _read_output(source / "enrichment.json")
    findings = _read_output(research or source / "research.json")
    name = name or _name_in(enrichment) or _name_in(findings) or slug.replace("-", " ").title()
    entry = {"id": slug, "name": name, "enrichment": enrichment, "research": findings}
    entry["expected"] = {key: [*map(plain_number, ends)] for key, ends in ranges.items()}
    async with exclusive(untracked_folder(gym.folder / RESULTS) / CORPUS):
        old = next((item for item in gym.all_entries if item.id == slug), None)
        if old and not replace:
            raise InputError(
                f"{gym.corpus} already has {slug} on {old.where}; pass --replace to replace it"
            )
        _write(gym.corpus, entry, old)
    dropped = [dimension for dimension in ranges_of(old) if dimension not in ranges] if old else []
    return Harvested(
        id=slug, name=name, expected=ranges, corpus=gym.corpus, replaced=bool(old), dropped=dropped
    )


def _ranges(gym: Gym, expected: Mapping[str, Any]) -> dict[str, Range]:
    dimensions = gym.settings.all_dimensions()
    if not expected:
        low, high = gym.settings.scale
        raise InputError(f"give at least one range, as --expected-{dimensions[0]} {low:g}-{high:g}")
    ranges: dict[str, Range] = {}
    for given, ends in expected.items():
        try:
            dimension = find_dimension(given, dimensions, by_prefix=True)
            if dimension in ranges:
                raise ValueError(f"{dimension} is given twice")
            ranges[dimension] = read_range(ends, gym.settings.scale)
        except ValueError as error:
            raise InputError(f"--expected-{given}: {error}") from None
    return ranges


def _source(data_dir: Path, slug: str) -> Path:
    slug = slug.strip().rstrip("/")
    if Path(slug).name != slug or slug in ("", "..") or not slug.isprintable():
        raise InputError(f"{slug!r} is no slug: give the name of a folder in {data_dir}")
    if not data_dir.is_dir():
        raise InputError(f"there is no folder {data_dir}; pass --data-dir, or set `data_dir`")
    if not (data_dir / slug).is_dir():
        known = sorted(path.parent.name for path in data_dir.glob("*/enrichment.json"))
        hint = suggest(slug, known)[:200]
        raise InputError(f"there is no {data_dir / slug / 'enrichment.json'}; {hint}")
    return data_dir / slug


def _read_output(path: Path) -> dict[str, Any]:
    text = read_text(path, max_bytes=MAX_OUTPUT_BYTES)
    try:
        # In the corpus it lies one level deeper, and must be JSON that any reader accepts.
        output = parse_json(text)
        parse_json(json.dumps([output], allow_nan=False))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(output, dict):
        raise InputError(f"{path} must hold one JSON object, {{...}}")
    return output


def _name_in(output: Mapping[str, Any]) -> str | None:
    names = (output.get(key) for key in _NAME_KEYS)
    return next((name.strip() for name in names if isinstance(name, str) and name.strip()), None)


def _write(corpus: Path, entry: dict[str, Any], old: Item | None) -> None:
    with open_text(corpus, max_bytes=MAX_FILE_BYTES, newline="") as file:
        lines = file.readlines()
    if old:  # these place the entry among the others, and no pipeline gives them
        entry |= {key: value for key in ("group", "category") if (value := getattr(old, key))}
    ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    line = json.dumps(entry, ensure_ascii=False) + ending
    if old:
        lines[int(old.where.removeprefix("line ")) - 1] = line
    else:
        lines.append(ending + line if lines and not lines[-1].endswith(("\n", "\r")) else line)
    write_text(corpus.resolve(), "".join(lines))
