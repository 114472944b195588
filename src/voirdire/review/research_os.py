"""The receipts that research-os writes, recomputed by its own published rules."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from voirdire.admission.figures import Status
from voirdire.admission.receipt import ReceiptError, differences, read_receipt_data
from voirdire.errors import InputError
from voirdire.files.config import validate
from voirdire.judges.review.decisions import Decision
from voirdire.judges.review.scorecard import (
    DECISIONS_REQUIRED,
    Architecture,
    RunCounts,
    Share,
    bar_figures,
    figures,
    point_bars,
)
from voirdire.result import Result
from voirdire.review.reading import Verbatim
from voirdire.stats.estimate import Estimate
from voirdire.stats.rates import Tally, rate_interval

SCHEMA_VERSION = 1

Ratio = Annotated[float, Field(ge=0, le=1)]


class UnknownSchemaError(ReceiptError):
    code = "CALIBRATION_RECEIPT_UNSUPPORTED_VERSION"


class _Share(Verbatim):
    matched: NonNegativeInt
    total: NonNegativeInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.matched > self.total:
            raise ValueError("more are matched than there are")
        return self


class _Counts(Verbatim):
    values: list[NonNegativeInt]


class _Ratios(Verbatim):
    total: NonNegativeInt
    per_run_ratios: list[Ratio]


class ResearchOsReceipt(Verbatim, Result):
    """A receipt from research-os. It carries no hashes, so nothing ties it to a reviewer."""

    schema_version: Literal[1]
    profile_name: str
    status: Status
    model: str
    architecture: Architecture
    fixture: str
    fixture_total_claims: PositiveInt
    fixture_good_claims: PositiveInt
    fixture_bad_claims: PositiveInt
    research_os_version: str
    unreachable_decisions: list[str]
    pass_fail: dict[str, str]
    notes: list[str]
    reviewer_options: dict[str, Any] = Field(default_factory=dict)

    def counts(self) -> list[RunCounts]:
        """What each run came to."""
        raise NotImplementedError

    @property
    def metrics(self) -> dict[str, Estimate]:
        """The median run's rates. Their intervals treat claims as independent."""
        runs = self.counts()

        def rate(hits: float, size: int) -> Estimate:
            return rate_interval(Tally({(1.0, 1): hits, (0.0, 1): size - hits}, 1))

        bad, good = self.fixture_bad_claims, self.fixture_good_claims
        return {
            "recall": rate(median(Share.sum(run.any_flag).matched for run in runs), bad),
            "strict_recall": rate(median(Share.sum(run.strict).matched for run in runs), bad),
            "false_alarm": rate(median(run.false_positives for run in runs), good),
        }

    def summary(self) -> dict[str, Any]:
        """The receipt as JSON values, with the keys that voirdire's own receipts have."""
        malformed = sum(run.malformed for run in self.counts())
        return self.model_dump(mode="json") | {
            "bound": False,
            "items": self.fixture_total_claims,
            "failures": {"unreadable": malformed} if malformed else {},
            "metrics": {name: figure._asdict() for name, figure in self.metrics.items()},
        }


class _Run(ResearchOsReceipt):
    calibrated_at: str
    runtime_ms: NonNegativeInt
    good_fp_count: NonNegativeInt
    per_category_any_flag: dict[str, _Share]
    per_category_strict: dict[str, _Share]
    decision_vocabulary: dict[Decision, NonNegativeInt]
    empty_or_malformed_responses: NonNegativeInt

    def counts(self) -> list[RunCounts]:
        def shares(stated: Mapping[str, _Share]) -> dict[str, Share]:
            return {name: Share(share.matched, share.total) for name, share in stated.items()}

        return [
            _run_counts(
                self.runtime_ms,
                self.good_fp_count,
                shares(self.per_category_any_flag),
                shares(self.per_category_strict),
                self.decision_vocabulary,
                self.empty_or_malformed_responses,
            )
        ]


class _Aggregate(ResearchOsReceipt):
    receipt_kind: Literal["aggregate"]
    aggregated_at: str
    runs_count: int = Field(ge=2)
    run_files: list[str]
    runtime_ms: _Counts
    good_fp_count: _Counts
    per_category_any_flag: dict[str, _Ratios]
    per_category_strict: dict[str, _Ratios]
    decision_vocabulary: dict[Decision, _Counts]
    empty_or_malformed_responses: _Counts

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        counts = [self.runtime_ms, self.good_fp_count, self.empty_or_malformed_responses]
        ratios = [*self.per_category_any_flag.values(), *self.per_category_strict.values()]
        lengths = {len(each.values) for each in (*counts, *self.decision_vocabulary.values())}
        lengths |= {len(self.run_files), *(len(each.per_run_ratios) for each in ratios)}
        if lengths != {self.runs_count}:
            raise ValueError(
                f"runs_count is {self.runs_count}, and its lists hold {sorted(lengths)}"
            )
        return self

    def counts(self) -> list[RunCounts]:
        def shares(stated: Mapping[str, _Ratios], run: int) -> dict[str, Share]:
            return {
                name: Share(round(each.per_run_ratios[run] * each.total), each.total)
                for name, each in stated.items()
            }

        return [
            _run_counts(
                self.runtime_ms.values[run],
                self.good_fp_count.values[run],
                shares(self.per_category_any_flag, run),
                shares(self.per_category_strict, run),
                {name: each.values[run] for name, each in self.decision_vocabulary.items()},
                self.empty_or_malformed_responses.values[run],
            )
            for run in range(self.runs_count)
        ]


def _run_counts(
    runtime_ms: int,
    false_positives: int,
    any_flag: Mapping[str, Share],
    strict: Mapping[str, Share],
    decisions: Mapping[Decision, int],
    malformed: int,
) -> RunCounts:
    made = {decision.value: count for decision, count in decisions.items() if count}
    return RunCounts(runtime_ms, false_positives, any_flag, strict, made, len(made), malformed)


def check_schema_version(data: Mapping[str, Any], path: Path) -> None:
    if (version := data.get("schema_version", SCHEMA_VERSION)) != SCHEMA_VERSION:
        raise UnknownSchemaError(
            path,
            f"unsupported schema_version {version!r}; this voirdire reads {SCHEMA_VERSION}. "
            "Upgrade voirdire, or calibrate again",
        )


def parse_research_os_receipt(data: dict[str, Any], path: Path) -> ResearchOsReceipt:
    """Validate a receipt and recompute it, from its run files too where they lie beside it."""
    check_schema_version(data, path)
    try:
        record = _Aggregate if "receipt_kind" in data else _Run
        receipt: ResearchOsReceipt = validate(record, data, "the schema")
    except InputError as error:
        raise ReceiptError(path, str(error)) from None
    runs = receipt.counts()
    if problem := next(_inconsistencies(receipt, runs, data), None):
        raise ReceiptError(path, f"it doesn't add up: {problem}")
    if isinstance(receipt, _Aggregate):
        for number, run_path in run_files_beside(path, receipt.run_files):
            run_data = read_receipt_data(run_path)
            if "format_version" in run_data:
                continue  # a later calibration of ours has begun to replace them
            if "receipt_kind" in run_data or (
                parse_research_os_receipt(run_data, run_path).counts() != [runs[number]]
            ):
                raise ReceiptError(path, f"it doesn't add up: {run_path} holds other figures")
    return receipt


def run_files_beside(path: Path, names: Sequence[str]) -> Iterator[tuple[int, Path]]:
    """The index and path of each run file that is there."""
    for number, name in enumerate(names):
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ReceiptError(path, f"the run file {name!r} is not beside it")
        if (path.parent / name).is_file():
            yield number, path.parent / name


def _inconsistencies(
    receipt: ResearchOsReceipt, runs: Sequence[RunCounts], data: Mapping[str, Any]
) -> Iterator[str]:
    good, bad = receipt.fixture_good_claims, receipt.fixture_bad_claims
    if good + bad != receipt.fixture_total_claims:
        yield f"{good} good and {bad} bad claims aren't {receipt.fixture_total_claims}"
    for run in runs:
        if run.false_positives > good:
            yield f"{run.false_positives} false positives among {good} good claims"
        if {Share.sum(run.any_flag).total, Share.sum(run.strict).total} != {bad}:
            yield f"its categories don't hold its {bad} bad claims"
        if sum(run.decisions.values()) != good + bad:
            yield f"its decisions don't cover its {good + bad} claims"
    required = DECISIONS_REQUIRED[receipt.architecture]

    def failed(some: Sequence[RunCounts]) -> set[str]:
        return {bar.name for bar in point_bars(required) if not bar.holds(some)}

    computed = figures(runs, receipt.architecture, required)
    computed |= bar_figures(failed(runs), [failed([run]) for run in runs])
    computed["status"] = _status(receipt, runs, computed).value
    yield from differences({key: data.get(key) for key in computed}, computed, "")


def _status(
    receipt: ResearchOsReceipt, runs: Sequence[RunCounts], computed: Mapping[str, Any]
) -> Status:
    reference = "hermes" in receipt.profile_name.lower()
    # The receipt doesn't record `--mode comparison-only`, a status that claims nothing.
    if receipt.status is Status.COMPARISON_ONLY or (
        reference and receipt.architecture == "single-pass"
    ):
        return Status.COMPARISON_ONLY
    if computed["pass_fail"]["overall"] == "FAIL":
        return Status.FAILED
    clean = median(run.false_positives for run in runs) == 0
    trusted = reference and clean and not computed.get("recurring_bar_failures")
    return Status.TRUSTED_BASELINE if trusted else Status.CONDITIONAL_PASS
