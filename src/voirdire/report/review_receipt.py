"""The figures that only a reviewer's receipt has, and research-os's receipts, as blocks."""

from collections.abc import Iterator, Mapping
from typing import Any

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, Tone, with_interval
from voirdire.report.review import options_blocks
from voirdire.report.verdict import STATUS_TONES
from voirdire.review.research_os import ResearchOsReceipt

_TONES: dict[str, Tone] = {"PASS": "good", "WARN": "unsure", "FAIL": "bad"}
_COUNTS = (
    "good_fp_count",
    "decisions_produced_count",
    "empty_or_malformed_responses",
    "runtime_ms",
)


def reviewer_blocks(data: Mapping[str, Any]) -> Iterator[Block]:
    """From a receipt's JSON values."""
    yield from options_blocks(data.get("reviewer_options", {}))
    if "pass_fail" not in data:
        return
    recurring = data.get("recurring_bar_failures", ())
    yield Heading(f"Pass or fail ({data['architecture']})")
    yield Table(
        ["bar", "result"],
        [
            (name, Text(f"{result}, recurring" if name in recurring else result, _TONES[result]))
            for name, result in data["pass_fail"].items()
        ],
    )
    yield Heading("Counts in each run")
    rows = [(name, _each_run(data[name])) for name in _COUNTS]
    for decision, counts in data["decision_vocabulary"].items():
        unreachable = " (unreachable)" if decision in data["unreachable_decisions"] else ""
        rows.append((decision, _each_run(counts) + unreachable))
    yield Table(["count", "each run"], rows)
    if data.get("notes"):
        yield Heading("Notes")
        yield Bullets(data["notes"])


def research_os_blocks(receipt: ResearchOsReceipt) -> list[Block]:
    runs = receipt.counts()
    facts = [
        ("model", receipt.model),
        ("claims", f"{receipt.fixture_good_claims} good, {receipt.fixture_bad_claims} bad"),
        ("runs", str(len(runs))),
        ("written by", f"research-os {receipt.research_os_version}"),
    ]
    metrics = [(name, with_interval(*figure)) for name, figure in receipt.metrics.items()]
    categories = [
        (
            name,
            str(share.total),
            " ".join(str(run.any_flag[name].matched) for run in runs),
            " ".join(str(run.strict[name].matched) for run in runs if name in run.strict),
        )
        for name, share in runs[0].any_flag.items()
    ]
    return [
        Heading(f"{receipt.profile_name} on {receipt.fixture}: {receipt.status}", 1),
        Text(
            f"It recomputes to {receipt.status} by research-os's rules.",
            STATUS_TONES[receipt.status],
        ),
        Text("It is unbound: it carries no hashes, so it never satisfies `verify`.", "quiet"),
        Table((), facts),
        Heading("Metrics"),
        Table(["metric", "median [95% interval]"], metrics),
        Heading("By category"),
        Table(["category", "claims", "flagged in each run", "strictly"], categories),
        *reviewer_blocks(receipt.summary()),
    ]


def _each_run(figure: Any) -> str:
    return "  ".join(f"{n:,}" for n in (figure["values"] if isinstance(figure, dict) else [figure]))
