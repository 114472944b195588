"""The pictures that a report can hold. Their words are HTML; `charts.js` draws their marks."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from markupsafe import Markup

from voirdire.report.blocks import Text, with_interval
from voirdire.report.html.markup import badge, scrolling, tag

MOST_SPANS = 40
SHADES = 4

Limits = tuple[float, float]


@dataclass(frozen=True)
class Span:
    """A value with its interval."""

    label: str
    value: float | None
    low: float
    high: float
    note: str = ""
    outcome: Text | None = None
    target: float | None = None
    higher_is_better: bool = True
    second: Limits | None = None
    """Another interval for the same value, drawn thin."""

    def natural_limits(self) -> Limits:
        ends = [self.low, self.high, self.target or 0]
        if max(map(abs, ends)) <= 1:
            return (-1 if min(ends) < 0 else 0), 1
        return min(0, *ends) * 1.1, max(0, *ends) * 1.1


@dataclass(frozen=True)
class Intervals:
    """Rows of values, each against its interval and its target."""

    title: str
    caption: str
    spans: Sequence[Span]
    differences: bool = False
    """Whether the rows share one axis around zero."""
    band: float | None = None
    """How far either side of zero a difference is too small to matter."""


@dataclass(frozen=True)
class Curve:
    """One figure as its evidence grew."""

    span: Span
    of: str
    points: Sequence[tuple[float, float, float, float]]
    """Items so far, then the value and the two ends of its interval."""


@dataclass(frozen=True)
class Growth:
    title: str
    caption: str
    curves: Sequence[Curve]


@dataclass(frozen=True)
class RangeRow:
    label: str
    counts: Sequence[int]
    first: int
    last: int
    """The columns of the expected range's two ends."""


@dataclass(frozen=True)
class Ranges:
    """How many items got each score, with a row for each expected range."""

    title: str
    caption: str
    scores: Sequence[float]
    rows: Sequence[RangeRow]


@dataclass(frozen=True)
class Cell:
    text: str
    note: Text | None = None
    weight: float = 0
    """From 0 to 1: how strongly it takes its note's colour."""
    filters: dict[str, str] | None = None
    """What picks out the items that it counts."""


@dataclass(frozen=True)
class Grid:
    title: str
    caption: str
    corner: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Cell]]]


Picture = Intervals | Growth | Ranges | Grid


def render_picture(picture: Picture) -> Markup:
    caption = picture.caption
    match picture:
        case Intervals(spans=spans):
            body = tag("div", _spans(picture), class_="spans")
            if len(spans) > MOST_SPANS:
                caption += f" These are the first {MOST_SPANS} of {len(spans):,}."
        case Growth(curves=curves):
            body = tag("div", map(_curve, curves), class_="curves")
        case Ranges():
            body = _ranges(picture)
        case Grid():
            body = _grid(picture)
    return tag("figure", tag("figcaption", tag("h3", picture.title), tag("p", caption)), body)


def _chart(form: str, description: str, **data: Any) -> Markup:
    spec = json.dumps(data, separators=(",", ":"))
    return tag("div", role="img", aria_label=description, data_chart=form, data_spec=spec)


def _marks(span: Span) -> dict[str, Any]:
    return {
        "value": span.value,
        "low": span.low,
        "high": span.high,
        "second": span.second,
        "target": span.target,
        "higher": span.higher_is_better,
        "tone": span.outcome.tone if span.outcome else "plain",
    }


def _spans(picture: Intervals) -> Iterator[Markup]:
    spans = picture.spans[:MOST_SPANS]
    limits = [span.natural_limits() for span in spans]
    if picture.differences:
        ends = (end for span in spans for end in (span.low, span.high, *(span.second or ())))
        reach = 1.1 * max([picture.band or 0, *map(abs, ends)]) or 1
        limits = [(-reach, reach)] * len(spans)
    for span, own, following in zip(spans, limits, [*limits[1:], None], strict=False):
        figure = with_interval(span.value, span.low, span.high)
        value, _, interval = figure.partition(" ")
        yield tag(
            "div",
            tag("div", tag("b", span.label), tag("small", span.note), class_="label"),
            _chart(
                "span",
                f"{span.label}: {figure}",
                **_marks(span),
                limits=own,
                axis=own != following,
                zero=picture.differences,
                band=picture.band,
            ),
            tag("div", tag("b", value), " ", tag("small", interval), class_="figure"),
            tag("div", badge(span.outcome), class_="outcome"),
            class_="span",
        )


def _curve(curve: Curve) -> Markup:
    span = curve.span
    ending = with_interval(span.value, span.low, span.high)
    description = f"{span.label} over {curve.points[-1][0]:,.0f} {curve.of}, ending at {ending}"
    heading = [tag("b", span.label), tag("small", span.note), badge(span.outcome)]
    return tag(
        "div",
        tag("div", heading, class_="heading"),
        _chart("growth", description, **_marks(span), of=curve.of, points=curve.points),
    )


def _ranges(picture: Ranges) -> Markup:
    description = "; ".join(
        f"expected {row.label}: {sum(row.counts[row.first : row.last + 1]):,} "
        f"of {sum(row.counts):,} in range"
        for row in picture.rows
    )
    rows = [vars(row) for row in picture.rows]
    return _chart("ranges", description, scores=picture.scores, rows=rows)


def _grid(picture: Grid) -> Markup:
    def cell(one: Cell) -> Markup:
        tone = one.note.tone if one.note else "plain"
        return tag(
            "td",
            tag("b", one.text),
            badge(one.note),
            class_=f"{tone} shade{ceil(one.weight * SHADES)}",
            data_filters=json.dumps(one.filters) if one.filters else None,
        )

    names = (tag("th", name, scope="col") for name in (picture.corner, *picture.columns))
    rows = (tag("tr", tag("th", name, scope="row"), map(cell, row)) for name, row in picture.rows)
    table = tag("table", tag("thead", tag("tr", names)), tag("tbody", rows), class_="grid")
    return scrolling(table)
