"""The keys that a reviewer's receipt adds to any other's, in the shape research-os gave them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from voirdire.admission.receipt import (
    Receipt,
    ReceiptError,
    differences,
    parse_receipt,
    read_receipt_data,
)
from voirdire.judges.cases import Case, Judgement
from voirdire.judges.review.bars import decisions_required, planted_categories
from voirdire.judges.review.decisions import decide, unreachable_decisions
from voirdire.judges.review.findings import Category, Fault, Severity
from voirdire.judges.review.metrics import count_runs, is_bad
from voirdire.judges.review.profile import ReviewProfile
from voirdire.judges.review.scorecard import bar_figures, figures
from voirdire.review.research_os import (
    SCHEMA_VERSION,
    ResearchOsReceipt,
    check_schema_version,
    parse_research_os_receipt,
    run_files_beside,
)

Structural = Mapping[str, Sequence[tuple[Category, Severity]]]
"""By claim: what the structural checks flagged in the suite."""

_STRUCTURAL = TypeAdapter[Structural](Structural, config=ConfigDict(defer_build=True))
_RUN_FILES = TypeAdapter(list[str], config=ConfigDict(defer_build=True))
_ONE_SOURCE = (
    "The quick check has one source, and its intervals hold for claims on that source alone. "
    "Its bars are points, which a poor reviewer can pass by luck; seeded-v2 proves its rates."
)


def with_review_keys(receipt: Receipt, structural: Structural, run_files: Sequence[str]) -> Receipt:
    profile = reviewer_of(receipt)
    written = receipt.created_at.isoformat()
    keys: dict[str, Any] = {
        "schema_version": SCHEMA_VERSION,
        "research_os_version": f"voirdire {receipt.voirdire_version}",
        **({"aggregated_at": written} if receipt.runs > 1 else {"calibrated_at": written}),
        **({"run_files": list(run_files)} if receipt.runs > 1 else {}),
        **_derived(receipt, structural),
        "notes": [*receipt.cautions, *[_ONE_SOURCE] * profile.quick_check],
        "structural_findings": _STRUCTURAL.dump_python(structural, mode="json"),
    }
    return receipt.model_copy(update=keys)


def reviewer_of(receipt: Receipt) -> ReviewProfile:
    return ReviewProfile.model_validate(receipt.settings)


def _derived(receipt: Receipt, structural: Structural) -> dict[str, Any]:
    """Every key that follows from the settings, the cases and the structural findings."""
    profile, cases = reviewer_of(receipt), receipt.cases
    bad = sum(map(is_bad, cases))
    categories = planted_categories(cases) | {c for found in structural.values() for c, _ in found}
    keys: dict[str, Any] = {
        "profile_name": receipt.profile,
        "model": " + ".join(profile.model_names),
        "architecture": profile.architecture,
        "fixture": receipt.suite.name,
        "fixture_total_claims": len(cases),
        "fixture_good_claims": len(cases) - bad,
        "fixture_bad_claims": bad,
        "unreachable_decisions": [
            decision.value
            for decision in unreachable_decisions(categories, has_good=bad < len(cases))
        ],
        **({"reviewer_options": profile.options} if profile.options else {}),
    }
    if receipt.items < len(cases):
        return keys  # cut short: no run has figures yet
    if receipt.runs > 1:
        keys |= {"receipt_kind": "aggregate", "runs_count": receipt.runs}
    # The vocabulary shows what production would decide. Its bar counts the model's own decisions.
    runs = [
        replace(
            counts, decisions=Counter(_decision(c, c.judgements[run], structural) for c in cases)
        )
        for run, counts in enumerate(count_runs(cases, profile.review_window))
    ]
    failed = {bar.name.split()[0] for bar in receipt.bars if bar.outcome != "passed"}
    failed_by_run = [
        {bar.name.split()[0] for bar in receipt.bars if run in bar.missed_in_runs}
        for run in range(1, receipt.runs + 1)
    ]
    required = decisions_required(cases, profile.architecture)
    return keys | figures(runs, profile.architecture, required) | bar_figures(failed, failed_by_run)


def _decision(case: Case, judgement: Judgement, structural: Structural) -> str:
    verdict: Any = judgement.verdict or {"findings": []}
    found: list[Any] = [
        *verdict["findings"],
        *(("heuristic", *f) for f in structural.get(case.id, ())),
    ]
    faults = [Fault(by, Category(category), level, (case.id,)) for by, category, level in found]
    return decide(faults, reviewed=not judgement.failure).value


def parse_reviewer_receipt(data: dict[str, Any], path: Path) -> Receipt | ResearchOsReceipt:
    """A reviewer's receipt, ours or research-os's, validated and recomputed."""
    if "format_version" not in data:
        return parse_research_os_receipt(data, path)
    check_schema_version(data, path)
    receipt = parse_receipt(data, path)
    try:
        computed = _derived(receipt, _STRUCTURAL.validate_python(data.get("structural_findings")))
        run_files = _RUN_FILES.validate_python(data.get("run_files", []))
    except (ValueError, TypeError, LookupError) as error:
        raise ReceiptError(path, f"it is not a whole review receipt: {error}") from None
    stated = {key: data.get(key) for key in computed}
    if difference := next(differences(stated, computed, ""), None):
        raise ReceiptError(path, f"it doesn't add up: {difference}")
    for number, run_path in run_files_beside(path, run_files[: receipt.runs]):
        run = parse_receipt(read_receipt_data(run_path), run_path)
        own = [replace(case, judgements=case.judgements[number:][:1]) for case in receipt.cases]
        # A newer file is from a later calibration that hasn't finished.
        if run.created_at <= receipt.created_at and run.cases != own:
            raise ReceiptError(path, f"it doesn't add up: {run_path} holds other verdicts")
    return receipt
