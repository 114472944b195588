"""Pictures of bars, categories and confusion, for a calibration or an audit."""

from collections.abc import Iterator, Mapping, Sequence

from voirdire.admission.figures import Assessment, BarResult, Figure, Status
from voirdire.report.blocks import Text, counted
from voirdire.report.html.pictures import Cell, Grid, Intervals, Picture, Span
from voirdire.report.verdict import STATUS_TONES, outcome, requirement

MOST_CLASSES = 30
MOST_CATEGORY_PICTURES = 3
_BARS = (
    "The dot is the figure and the line is its interval. The upright mark is the bar, and the "
    "tinted side of it passes."
)


def status_word(status: Status) -> Text:
    return Text(status.replace("_", " "), STATUS_TONES[status])


def bar_span(bar: BarResult, label: str | None = None) -> Span:
    return Span(
        label or bar.title,
        bar.value,
        bar.low,
        bar.high,
        f"needs {requirement(bar)}, on {bar.items:,} {bar.of}",
        outcome(bar),
        bar.threshold,
        bar.direction == "at_least",
    )


def figure_span(label: str, figure: Figure) -> Span:
    return Span(label, figure.value, figure.low, figure.high, counted(figure.items, "item"))


def bars_picture(bars: Sequence[BarResult], metrics: Mapping[str, Figure]) -> Intervals:
    """Floors are drawn with their categories. With no bars, the metrics are drawn alone."""
    if overall := [bar_span(bar) for bar in bars if not bar.category]:
        return Intervals("Each bar against its interval", _BARS, overall)
    spans = [figure_span(name, figure) for name, figure in metrics.items()]
    return Intervals("Metrics", "The dot is the figure and the line is its interval.", spans)


def category_pictures(result: Assessment, lower_is_better: Sequence[str]) -> Iterator[Picture]:
    floors = {(bar.metric, bar.category): bar for bar in result.bars if bar.category}
    by_metric = {
        name: spans
        for name in result.metrics
        if (spans := [*_category_spans(result, name, floors)])
    }
    wanted = [name for name, _ in floors] + [n for n in ("recall", "false_alarm") if n in by_metric]
    for name in [*dict.fromkeys(wanted or [*by_metric][:1])][:MOST_CATEGORY_PICTURES]:
        spans, sign = by_metric[name], -1 if name in lower_is_better else 1
        spans.sort(key=lambda span: sign * (span.value or 0))
        if len(spans) > 1 or spans[0].outcome:
            floor = " The upright mark is the floor." * any(span.outcome for span in spans)
            title = f"{name.replace('_', ' ').capitalize()} by category"
            yield Intervals(title, f"The weakest comes first.{floor}", spans)


def _category_spans(
    result: Assessment, metric: str, floors: Mapping[tuple[str, str], BarResult]
) -> Iterator[Span]:
    for name, category in result.categories.items():
        if floor := floors.get((metric, name)):
            yield bar_span(floor, name)
        elif (figure := category.metrics.get(metric)) and figure.items:
            yield figure_span(name, figure)


def confusion_pictures(confusion: Mapping[str, Mapping[str, int]], runs: int = 1) -> list[Picture]:
    """None for a table too large to take in, which stays among the page's tables."""
    if not 0 < len(confusion) <= MOST_CLASSES:
        return []

    def cell(expected: str, judged: str) -> Cell:
        count, total = confusion[expected][judged], sum(confusion[expected].values())
        if not count:
            return Cell("0")
        note = Text(f"{count / total:.0%}", "good" if judged == expected else "bad")
        filters = {"expected": expected, "judged": judged} if runs == 1 else None
        return Cell(f"{count:,}", note, count / total, filters)

    columns = [*next(iter(confusion.values()))]
    rows = [(name, [cell(name, judged) for judged in columns]) for name in confusion]
    caption = f"Verdicts{f' over {runs} runs' * (runs > 1)}, each with its share of its row."
    return [Grid("Confusion", caption, "expected ↓ judged →", columns, rows)]
