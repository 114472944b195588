"""The gym's figures and its chart as text."""

from voirdire.gym.figures import LOWER_IS_BETTER
from voirdire.gym.records import Chart, ChartRow, Figure, Interval
from voirdire.judges.ranges import show_range
from voirdire.report.blocks import Text, Tone

VERDICTS: dict[str, tuple[str, str, Tone]] = {
    "met": ("met", "met", "good"),
    "missed": ("missed", "miss", "bad"),
    "too_close": ("too close to call", "?", "unsure"),
}
MARKS = Text("? marks a target that the 95% interval leaves too close to call.", "quiet")


def short(value: float | None, sign: str = "") -> str:
    return "undefined" if value is None else f"{value:{sign}z,.2f}"


def ranged(figure: Interval, sign: str = "") -> str:
    if figure.value is None:
        return "undefined"
    return f"{short(figure.value, sign)} [{short(figure.low, sign)}, {short(figure.high, sign)}]"


def verdict(figure: Figure) -> Text:
    words, _, tone = VERDICTS[figure.verdict]
    return Text(words, tone)


def marked(figure: Figure) -> Text:
    _, mark, tone = VERDICTS[figure.verdict]
    return Text(f"{short(figure.value)} {mark}", tone)


def target(metric: str, figure: Figure) -> str:
    return f"{'below' if metric == LOWER_IS_BETTER else 'above'} {figure.target:g}"


def score(value: float | None) -> str:
    return "failed" if value is None else f"{round(value, 2):g}"


def drawn(chart: Chart) -> Text:
    """How many entries got each score, with a row a range and the range in brackets."""
    heads = [f"{score:g}" for score in chart.scores]
    labels = [show_range(row.expected) for row in chart.rows]
    counts = (str(count) for row in chart.rows for count in row.counts)
    width, margin = max(2, *map(len, [*heads, *counts])), max(map(len, ["expected", *labels]))
    failed = any(row.failures for row in chart.rows)
    header = "".join(f" {head:>{width}} " for head in heads) + " failed" * failed
    lines = [
        f"{label:>{margin}} {_cells(row, width)}{f'{row.failures:>7}' if row.failures else ''}"
        for label, row in zip(labels, chart.rows, strict=True)
    ]
    return Text("\n".join(line.rstrip() for line in [f"{'expected':>{margin}} {header}", *lines]))


def _cells(row: ChartRow, width: int) -> str:
    return "".join(
        f"{'[' if column == row.first else ' '}{count or '·':>{width}}"
        f"{']' if column == row.last else ' '}"
        for column, count in enumerate(row.counts)
    )
