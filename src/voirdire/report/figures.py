"""The figures and tables that receipts, audits, comparisons and probes show alike."""

from voirdire.admission.figures import Figure, Interval
from voirdire.admission.receipt import Usage
from voirdire.report.blocks import Table, counted, number, show_counts, with_interval


def show_interval(interval: Interval | None) -> str:
    return with_interval(interval.value, interval.low, interval.high) if interval else "undefined"


def show_figure(figure: Figure | None) -> str:
    return with_interval(figure.value, figure.low, figure.high) if figure and figure.items else "-"


def show_failures(failures: dict[str, int]) -> str:
    return show_counts(failures) or "none"


def show_usage(usage: Usage) -> str:
    parts = [counted(usage.calls, "call")]
    if usage.input_tokens or usage.output_tokens:
        parts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if usage.cost is not None:
        parts.append(f"cost {usage.cost:,.4f}")
    return ", ".join(parts)


def confusion_table(confusion: dict[str, dict[str, int]]) -> Table:
    return Table(
        ["expected ↓ judged →", *next(iter(confusion.values()))],
        [[label, *(f"{n:,}" for n in row.values())] for label, row in confusion.items()],
    )


def metrics_table(figures: dict[str, Figure], failed: bool) -> Table:
    columns = {
        "metric": list(figures),
        "value [interval]": [show_figure(figure) for figure in figures.values()],
        "items": [f"{figure.items:,}" for figure in figures.values()],
    }
    if any(figure.groups != figure.items for figure in figures.values()):
        columns["groups"] = [f"{figure.groups:,}" for figure in figures.values()]
    if failed:
        columns["at best"] = [number(figure.best) for figure in figures.values()]
    if any(figure.runs for figure in figures.values()):
        columns["each run"] = [" ".join(map(number, figure.runs)) for figure in figures.values()]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))
