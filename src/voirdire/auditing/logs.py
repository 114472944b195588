"""Inspect AI logs and promptfoo results as rows.

Both programs can record a grader's own failure as a failing grade. Here it is an empty verdict.
"""

import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from voirdire.errors import InputError
from voirdire.files.json_rows import parse_json
from voirdire.files.rows import MAX_JSON_BYTES, Row
from voirdire.files.storage import digest, read_text, reading
from voirdire.files.tables import read_rows

_OPENING_BYTES = 2**20
_INSPECT = re.compile(rb'\s*\{\s*"version": ?\d+,\s*"status": ?"\w+",\s*"eval":')
_PROMPTFOO = re.compile(rb'\s*\{\s*"evalId": ?(?:null|"[^"]*"),\s*"results":')
_PROMPTFOO_LINE_KEYS = (b'"promptIdx":', b'"testIdx":', b'"testCase":')
_NO_GRADE = "Grade not found in model output"
_PROMPTFOO_ERROR = 2
"""The `failureReason` of a test that raised."""


def read_log(path: Path) -> Iterator[Row] | None:
    """A log's rows, or `None` if the file is no log."""
    suffix = path.suffix.lower()
    if suffix == ".eval":
        return _rows(path, "Inspect log", _inspect_archive(path))
    if suffix not in (".json", ".jsonl") or not path.is_file():
        return None
    with reading(path), path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    if suffix == ".jsonl":
        first = opening.partition(b"\n")[0]
        if all(key in first for key in _PROMPTFOO_LINE_KEYS):
            lines = (row.values for row in read_rows(path))
            return _rows(path, "promptfoo result", map(_promptfoo_row, lines))
    elif _INSPECT.match(opening):
        return _rows(path, "Inspect log", _inspect_document(path))
    elif _PROMPTFOO.match(opening):
        return _rows(path, "promptfoo result", _promptfoo_document(path))
    return None


def _rows(path: Path, what: str, rows: Iterable[Row]) -> Iterator[Row]:
    try:
        with reading(path):
            yield from rows
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a whole {what}: {problem}") from None


def _document(path: Path) -> Any:
    return parse_json(read_text(path, max_bytes=MAX_JSON_BYTES))


def _inspect_document(path: Path) -> Iterator[Row]:
    yield from map(_inspect_row, _document(path).get("samples") or ())


def _inspect_archive(path: Path) -> Iterator[Row]:
    with _archive(path) as archive:
        # A sample that was run again is written again, and its name then means the later one.
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith("samples/") and name.endswith(".json"):
                if archive.getinfo(name).file_size > MAX_JSON_BYTES:
                    raise InputError(f"{path}: {name} is past {MAX_JSON_BYTES:,} bytes")
                yield _inspect_row(parse_json(archive.read(name).decode()))


@contextmanager
def _archive(path: Path) -> Iterator[Any]:
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:  # Inspect compresses with Zstandard
        from backports.zstd import ZstdError, zipfile
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError) as error:
        raise ValueError(error) from None


def _inspect_row(sample: dict[str, Any]) -> Row:
    grades = {
        scorer: None if (score.get("explanation") or "").startswith(_NO_GRADE) else score["value"]
        for scorer, score in (sample.get("scores") or {}).items()
    }
    own = {key: sample.get(key) for key in ("id", "epoch", "target", "metadata")}
    return Row(f"sample {sample['id']}", grades | own)


def _promptfoo_document(path: Path) -> Iterator[Row]:
    yield from map(_promptfoo_row, _document(path)["results"]["results"])


def _promptfoo_row(result: dict[str, Any]) -> Row:
    test, provider = result["testCase"], result["provider"]
    variables = result.get("vars") or test.get("vars") or {}
    values: dict[str, Any] = {}
    by_name: dict[str, list[dict[str, Any]]] = {}
    for part in (result.get("gradingResult") or {}).get("componentResults") or ():
        assertion = part.get("assertion") or {}
        by_name.setdefault(assertion.get("metric") or assertion.get("type") or "", []).append(part)
    for name, parts in by_name.items():
        if name:
            values[name] = _grade(parts)
    # A person's rating in promptfoo's viewer overwrites the overall grade, which is then theirs.
    automatic = [part for name, parts in by_name.items() if name != "human" for part in parts]
    overall = _grade(automatic)
    if result.get("failureReason") == _PROMPTFOO_ERROR:
        overall = _grade([])
    elif overall["pass"] and "human" not in by_name:  # weights and thresholds are in this one
        overall = _grade([{"pass": result["success"], "score": result["score"]}])
    values |= overall | {
        "vars": variables,
        "metadata": test.get("metadata"),
        "description": test.get("description"),
        "provider": provider.get("label") or provider["id"],
        "prompt": result["prompt"].get("label"),
        "group": digest(variables) if variables else str(result["testIdx"]),
    }
    return Row(f"test {result['testIdx'] + 1}", values)


def _grade(parts: list[dict[str, Any]]) -> dict[str, Any]:
    if not parts or any((part.get("metadata") or {}).get("graderError") for part in parts):
        return {"pass": None, "score": None}
    scores = [part["score"] for part in parts if part.get("score") is not None]
    passed = all(part["pass"] for part in parts)
    return {"pass": "pass" if passed else "fail", "score": fmean(scores) if scores else None}
