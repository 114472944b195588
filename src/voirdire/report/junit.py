"""Results as JUnit XML, which CI systems show as tests."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from voirdire.admission.receipt import Receipt
from voirdire.admission.verify import Verification
from voirdire.report.blocks import with_interval
from voirdire.report.safety import printable
from voirdire.report.verdict import outcome, reason, requirement

Check = tuple[str, bool, str]
"""Its name, whether it passed, and what to say of it."""


def receipt_junit(receipt: Receipt) -> str:
    """One test for the status, which fails when the exit code isn't 0, and one for each bar."""
    status = ("status", receipt.status.exit_code == 0, f"{receipt.status}. {reason(receipt)}")
    return _suite(receipt.profile, [status, *_bars(receipt)])


def verification_junit(result: Verification) -> str:
    verified = ("verified", bool(result), "; ".join(result.problems or result.notes))
    return _suite(result.profile, [verified, *(_bars(result.receipt) if result.receipt else [])])


def _bars(receipt: Receipt) -> list[Check]:
    return [
        (
            f"{bar.title} {requirement(bar)}",
            bar.outcome == "passed" or bar.soft,
            f"{outcome(bar).text}: {with_interval(bar.value, bar.low, bar.high)}",
        )
        for bar in receipt.bars
        if not receipt.design.comparison_only
    ]


def _suite(profile: str, checks: Sequence[Check]) -> str:
    failures = sum(not passed for _, passed, _ in checks)
    counts = {"tests": str(len(checks)), "failures": str(failures), "errors": "0"}
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=f"voirdire.{profile}")
    for name, passed, message in checks:
        case = SubElement(suite, "testcase", classname=f"voirdire.{profile}", name=printable(name))
        if not passed:
            SubElement(case, "failure", message=printable(message))
        SubElement(case, "system-out").text = printable(message)
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False) + "\n"
