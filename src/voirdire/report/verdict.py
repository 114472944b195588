"""A receipt's status and its reason, in plain words."""

from collections.abc import Callable, Sequence

from voirdire.admission.bars import Outcome
from voirdire.admission.figures import Assessment, BarResult, Status
from voirdire.report.blocks import Text, Tone, number, with_interval

_BARS_NAMED = 3
STATUS_TONES: dict[Status, Tone] = {
    Status.TRUSTED_BASELINE: "good",
    Status.CONDITIONAL_PASS: "good",
    Status.COMPARISON_ONLY: "plain",
    Status.FAILED: "bad",
    Status.INCONCLUSIVE: "unsure",
}


def requirement(bar: BarResult) -> str:
    threshold = number(bar.threshold) if abs(bar.threshold) >= 100 else f"{bar.threshold:g}"
    return f"{'≥' if bar.direction == 'at_least' else '≤'} {threshold}"


def outcome(bar: BarResult) -> Text:
    if bar.outcome == "passed":
        return Text("proven" if bar.rule == "proven" else "met", "good")
    if bar.outcome == "failed":
        return Text("warning", "unsure") if bar.soft else Text("refuted", "bad")
    return Text("unsettled", "unsure")


def reason(result: Assessment) -> str:
    """Why the status is what it is, and what would change it."""
    hard = [bar for bar in result.bars if not bar.soft]
    match result.status:
        case Status.TRUSTED_BASELINE:
            proven = any(bar.rule == "proven" for bar in hard)
            return (
                f"Admitted: every bar is {'proven' if proven else 'met'}, over three or more runs."
            )
        case Status.CONDITIONAL_PASS:
            return f"Admitted: every bar passed. Caution: {'; '.join(result.cautions)}."
        case Status.COMPARISON_ONLY:
            return "Measured for comparison; this vouches for nothing."
        case Status.FAILED:
            refuted = "; ".join(_first_few(hard, "failed", _standing))
            lost = sum(result.failures.values())
            blame = f" Judgements with no verdict ({lost:,}) count against it." if lost else ""
            if result.lost_calls:
                blame += f" {result.lost_calls:,} were lost on the way; run it again to retry them."
            return f"Not admitted: {refuted}.{blame}"
    if result.stop == "max_calls":
        return "Not admitted: --max-calls stopped it first. Run it again to carry on from here."
    unsettled = ". ".join(_first_few(hard, "open", _what_would_settle)) + "."
    gave_up = " It stopped early, as a pass looks out of reach; --all-items judges the rest."
    return (
        f"Not admitted, and not refuted. {unsettled}{gave_up if result.stop == 'futility' else ''}"
    )


def _first_few(
    bars: Sequence[BarResult], outcome: Outcome, describe: Callable[[BarResult], str]
) -> list[str]:
    """A reviewer can miss a dozen floors, and the table of bars lists them all."""
    found = [describe(bar).removesuffix(".") for bar in bars if bar.outcome == outcome]
    rest = len(found) - _BARS_NAMED
    return found if rest < 2 else [*found[:_BARS_NAMED], f"{rest} more bars stand likewise"]


def _standing(bar: BarResult) -> str:
    figure = with_interval(bar.value, bar.low, bar.high)
    return f"{bar.title} is {figure} and must be {requirement(bar)}"


def _what_would_settle(bar: BarResult) -> str:
    if not bar.available:
        return f"The suite has no {bar.of}, which {bar.title} needs."
    if bar.more_items is None:
        return f"{_standing(bar)}: too close to the bar for more items to settle it."
    return f"{_standing(bar)}: about {bar.more_items:,} more {bar.of} would settle it."
