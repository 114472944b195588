"""Each result's tables as rows of plain values, by name, with the main table first."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from voirdire.admission.comparison import Comparison
from voirdire.admission.flips import Probing
from voirdire.admission.planning import Plan
from voirdire.admission.receipt import Receipt
from voirdire.admission.verify import Verification
from voirdire.auditing.receipt import Audit
from voirdire.errors import InputError
from voirdire.gym.records import CrossModelReport, GymHistory, GymReport
from voirdire.review.records import Review
from voirdire.review.research_os import ResearchOsReceipt
from voirdire.seeding.planting import Seeding
from voirdire.study.dry_run import DryRun
from voirdire.study.results import Reading

Row = dict[str, Any]
Tables = dict[str, Iterable[Row]]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Row:
    row: Row = {}
    for name, value in values.items():
        row |= (
            _flat(value, f"{prefix}{name}_") if isinstance(value, dict) else {prefix + name: value}
        )
    return row


def _rows(records: Any, *levels: str) -> Iterator[Row]:
    """A row for each record in nested mappings and lists. `levels` name the mappings' keys."""
    if isinstance(records, BaseModel):
        yield _flat(records.model_dump(mode="json"))
    elif isinstance(records, Mapping):
        for key, inner in records.items():
            yield from ({levels[0]: key} | row for row in _rows(inner, *levels[1:]))
    else:
        for inner in records:
            yield from _rows(inner, *levels)


def of_receipt(receipt: Receipt) -> Tables:
    categories = {name: category.metrics for name, category in receipt.categories.items()}
    return {
        "metrics": _rows(receipt.metrics, "metric"),
        "bars": _rows(receipt.bars),
        "categories": _rows(categories, "category", "metric"),
        "items": _judgements(receipt),
    }


def _judgements(receipt: Receipt) -> Iterator[Row]:
    if receipt.suite.split == "holdout":
        raise InputError("held-out items aren't listed; calibrate with tune=True for the others")
    profile = receipt.examined_profile()
    for case in receipt.cases:
        for run, judgement in enumerate(case.judgements, 1):
            yield {
                "id": case.id,
                "group": case.group,
                "category": case.category,
                "run": run,
                "expected": case.expected,
                "verdict": judgement.verdict,
                "right": not profile.badness(case, judgement),
                "failure": judgement.failure and judgement.failure.value,
                "reason": judgement.reason,
                "seconds": judgement.seconds,
            }


def of_verification(result: Verification) -> Tables:
    status = result.receipt and result.receipt.status.value
    row = {"profile": result.profile, "verified": bool(result), "status": status}
    return {"verification": [row | {"stale": result.stale, "problems": result.problems}]}


def of_plan(plan: Plan) -> Tables:
    spending = {"typical": plan.typical, "most": plan.most}
    return {"needs": _rows(plan.needs), "spending": _rows(spending, "case")}


def of_comparison(result: Comparison) -> Tables:
    return {"metrics": _rows(result.metrics, "metric"), "items": _rows(result.disagreements)}


def of_probing(result: Probing) -> Tables:
    examples = {name: figures.examples for name, figures in result.probes.items()}
    rates = _rows(result.probes, "probe")
    return {
        "probes": ({k: v for k, v in row.items() if k != "examples"} for row in rates),
        "items": _rows(examples, "probe"),
    }


def of_audit(audit: Audit) -> Tables:
    parts = [({}, audit), *((part.by, part) for part in audit.slices)]
    return {
        "metrics": _rows(audit.metrics, "metric"),
        "slices": (
            _flat({"by": part.by}) | row
            for part in audit.slices
            for row in _rows(part.metrics, "metric")
        ),
        "corrected": (
            _flat({"by": by}) | row for by, part in parts for row in _rows(part.corrected, "of")
        ),
        "ceiling": _rows(audit.ceiling.metrics if audit.ceiling else {}, "metric"),
    }


def of_seeding(result: Seeding) -> Tables:
    return {"faults": _rows(result.faults, "fault")}


def of_review(review: Review) -> Tables:
    return {"claims": _rows(review.claim_reviews), "findings": _rows(review.findings)}


def of_research_os(receipt: ResearchOsReceipt) -> Tables:
    return {"metrics": ({"metric": name} | one._asdict() for name, one in receipt.metrics.items())}


def of_gym(report: GymReport) -> Tables:
    misses = {name: details.misses for name, details in report.details.items()}
    return {
        "metrics": _rows(report.dimensions, "dimension", "metric"),
        "misses": _rows(misses, "dimension"),
    }


def of_history(history: GymHistory) -> Tables:
    figures = (
        {"assessor": name, "version": one.version, "model": one.model, "at": one.at} | row
        for name, versions in history.assessors.items()
        for one in versions
        for row in _rows(one.dimensions, "dimension", "metric")
    )
    return {"metrics": figures}


def of_cross_model(report: CrossModelReport) -> Tables:
    return {
        "agreement": _rows(report.agreement, "dimension"),
        "metrics": _rows(report.models, "model", "dimension", "metric"),
    }


def of_dry_run(result: DryRun) -> Tables:
    return {"power": _rows(result.power), "corpora": _rows(result.corpora, "organization")}


def of_reading(reading: Reading) -> Tables:
    named = {"metric", "organization", "method"}
    return {
        "contrasts": (
            one.model_dump(mode="json", include=named) | row
            for one in reading.readings
            for row in _rows(one.contrasts, "contrast")
        ),
        "readings": (
            _flat(one.model_dump(mode="json", exclude={"contrasts"})) for one in reading.readings
        ),
    }
