"""An audit's receipt: findings with their evidence, which vouch for no judge."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AwareDatetime, PrivateAttr

from voirdire.admission.figures import Status
from voirdire.admission.receipt import ReceiptError, check_adds_up, check_version
from voirdire.auditing.assessment import assess_audit
from voirdire.auditing.cells import Cells
from voirdire.auditing.evidence import CAUSES, Evidence, Marks
from voirdire.auditing.figures import AuditFindings
from voirdire.auditing.gathering import Gathered
from voirdire.auditing.notes import notes
from voirdire.auditing.reading import read_evidence
from voirdire.auditing.settings import Settings
from voirdire.auditing.table import Source, source_file
from voirdire.errors import InputError
from voirdire.files.config import Strict, validate
from voirdire.files.storage import file_digest
from voirdire.result import Result
from voirdire.version import __version__

FORMAT_VERSION = 1
RECEIPT_KIND = "audit"


class Origin(Strict):
    """Both are null for a table that was given in memory."""

    name: str | None
    digest: str | None
    """SHA-256 of the file."""

    @classmethod
    def of(cls, source: Source) -> Self:
        path = source_file(source)
        return (
            cls(name=path.name, digest=file_digest(path)) if path else cls(name=None, digest=None)
        )


class Audit(AuditFindings, Result):
    """What a judge's recorded verdicts show. Nothing ties them to a model or a prompt."""

    receipt_kind: Literal["audit"] = "audit"
    format_version: Literal[1] = 1
    status: Literal[Status.COMPARISON_ONLY] = Status.COMPARISON_ONLY
    judge_identity: Literal["unverified"] = "unverified"
    notes: list[str]
    source: Origin
    expected_from: Origin | None
    settings: Settings
    voirdire_version: str
    created_at: AwareDatetime
    _evidence: Evidence = PrivateAttr()

    @property
    def evidence(self) -> Evidence:
        return self._evidence

    def summary(self) -> dict[str, Any]:
        """The receipt without its evidence, as JSON values."""
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        """Indented for reading, with the evidence on one line. It holds no id or judged text."""
        head = json.dumps(self.summary(), indent=2, ensure_ascii=False).removesuffix("\n}")
        evidence = json.dumps(_stored(self._evidence), separators=(",", ":"), default=_listed)
        return f'{head},\n  "evidence": {evidence}\n}}\n'

    def __repr__(self) -> str:
        values = {name: figure.value for name, figure in self.metrics.items()}
        shown = ", ".join(f"{name} {v:.3f}" for name, v in values.items() if v is not None)
        return f"<Audit of {self.items:,} items: {shown}>"

    __str__ = __repr__


def run_audit(
    rows: Gathered, source: Source, expected_from: Source | None, settings: Settings
) -> Audit:
    cells = Cells(rows, settings)
    evidence = read_evidence(cells)
    findings = assess_audit(evidence, settings)
    if settings.swapped and settings.swapped_by_position is None:
        _check_swap(findings, settings.swapped)
    audit = Audit(
        **dict(findings),
        notes=list(notes(cells, evidence, findings)),
        source=Origin.of(source),
        expected_from=None if expected_from is None else Origin.of(expected_from),
        settings=settings,
        voirdire_version=__version__,
        created_at=datetime.now(UTC),
    )
    audit._evidence = evidence
    return audit


def _check_swap(findings: AuditFindings, column: str) -> None:
    """Winners named by position, if read as candidates, turn a good judge into a coin."""
    original, swapped = (findings.metrics[f"accuracy_{order}"] for order in ("original", "swapped"))
    if original.low > 0.5 > swapped.high:
        raise InputError(
            f"the judge beats chance in one order and falls below it in {column}. If A there is "
            "whichever was shown first, pass --swapped-by-position; if it is the same candidate "
            "as in --expected, pass --swapped-by-candidate (swapped_by_position=False)"
        )


def parse_audit(data: dict[str, Any], path: Path) -> Audit:
    """Validate a receipt and recompute it from its evidence. Refuses one that doesn't add up."""
    check_version(data, FORMAT_VERSION, path)
    try:
        audit = validate(Audit, {k: v for k, v in data.items() if k != "evidence"}, "the schema")
        audit._evidence = _restored(data["evidence"])
        recomputed = assess_audit(audit._evidence, audit.settings)
    except InputError as error:
        raise ReceiptError(path, str(error)) from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ReceiptError(path, f"its evidence is incomplete or malformed: {error}") from None
    check_adds_up(audit, recomputed, path)
    return audit


def _stored(evidence: Evidence) -> dict[str, Any]:
    """Tables are stored column by column."""
    marks = {
        dimension: {
            "low": own.low.T,
            "high": None if own.high is own.low else own.high.T,
            "verdicts": own.verdicts.T,
            "causes": own.causes.T,
        }
        for dimension, own in evidence.marks.items()
    }
    return vars(evidence) | {"marks": marks}


def _listed(values: NDArray[Any]) -> Any:
    missing = np.isnan(values)
    whole = np.nan_to_num(values).astype(np.int64)
    plain = whole if (whole == values)[~missing].all() else values
    return np.where(missing, np.array(None), plain).tolist()


def _restored(stored: dict[str, Any]) -> Evidence:
    numbers = {n: np.array(stored[n], dtype=np.int64) for n in ("items", "groups", "slices")}
    rows = len(numbers["items"])
    if any(n.shape != (rows,) or n.min() < 0 or n.max() >= rows for n in numbers.values()):
        raise ValueError("items, groups and slices must each number every row")

    def table(columns: Any) -> NDArray[Any]:
        return np.array(columns, dtype=float).reshape(len(columns), rows).T

    marks = {}
    for dimension, own in stored["marks"].items():
        low, verdicts, causes = table(own["low"]), table(own["verdicts"]), table(own["causes"])
        if not (np.array_equal(np.isnan(verdicts), causes > 0) and causes.max() < len(CAUSES)):
            raise ValueError("each row must have either a verdict or a failure")
        high = low if own["high"] is None else table(own["high"])
        marks[dimension] = Marks(low, high, verdicts, causes.astype(np.int8))
    fields: dict[str, Any] = {**stored, **numbers, "marks": marks}
    return Evidence(**fields)
