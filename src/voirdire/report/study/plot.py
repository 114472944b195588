"""A study's own − sibling contrasts as a forest plot."""

from collections.abc import Sequence
from io import StringIO
from itertools import groupby

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voirdire.report.study.reading import METRICS, label
from voirdire.study.results import OWN_SIBLING, MethodReading, Reading

_REGISTERED = "#1b4f8a"
_CALIBRATED = "#d9822b"
_ROW_INCHES = 0.4


def forest_figure(reading: Reading) -> Figure:
    families = [list(group) for _, group in groupby(reading.readings, lambda one: one.metric)]
    height = _ROW_INCHES * len(reading.readings) + 0.9 * len(families) + 0.4
    figure = Figure(figsize=(8, height), layout="constrained")
    for place, family in enumerate(families, 1):
        _draw(axes := figure.add_subplot(len(families), 1, place), family)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    return figure


def forest_plot(reading: Reading) -> str:
    """The figure as SVG, the same for the same reading."""
    svg = StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "voirdire", "svg.fonttype": "none"}):
        forest_figure(reading).savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _draw(axes: Axes, family: Sequence[MethodReading]) -> None:
    contrasts, rows = [one.contrasts[OWN_SIBLING] for one in family], range(len(family))
    axes.axvspan(-family[0].sesoi, family[0].sesoi, color="0.9", label="within the SESOI")
    axes.axvline(0, color="0.4", linewidth=0.8)
    lows, highs = [c.low for c in contrasts], [c.high for c in contrasts]
    axes.hlines(rows, lows, highs, _REGISTERED, linewidth=2.2, label="registered 95% interval")
    axes.plot([c.value for c in contrasts], rows, "s", color=_REGISTERED)
    axes.hlines(
        [row + 0.25 for row in rows],
        [c.calibrated_low for c in contrasts],
        [c.calibrated_high for c in contrasts],
        _CALIBRATED,
        linewidth=1.2,
        label="calibrated 95% interval",
    )
    axes.set_yticks(rows, [label(one) for one in family])
    axes.set_ylim(len(family) - 0.4, -0.5)
    axes.set_title(f"{METRICS[family[0].metric]}: own − sibling", loc="left", fontsize=11)
    readings = axes.secondary_yaxis("right")
    readings.set_ticks(rows, [one.reading + " (all tied)" * one.all_tied for one in family])
    for side in (axes, readings):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right", "top"]].set_visible(False)
