"""Scores against their expected ranges, for a gym, a calibration or an audit."""

from collections.abc import Iterator, Sequence

from voirdire.gym.chart import chart
from voirdire.gym.records import Chart
from voirdire.judges.cases import Case
from voirdire.judges.profile import Profile
from voirdire.judges.ranges import show_range
from voirdire.judges.score import ScoreProfile
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.report.html.pictures import RangeRow, Ranges


def ranges_picture(chart: Chart, dimension: str | None = None) -> Ranges:
    rows = [
        RangeRow(
            show_range(row.expected) + f" ({row.failures:,} failed)" * bool(row.failures),
            row.counts,
            row.first,
            row.last,
        )
        for row in chart.rows
    ]
    return Ranges(
        "Scores against expected ranges" + (f": {dimension}" if dimension else ""),
        "Each circle counts the scores nearest to it. Filled ones lie in the tinted range, and "
        "hollow ones outside it.",
        chart.scores,
        rows,
    )


def case_ranges(profile: Profile, cases: Sequence[Case]) -> Iterator[Ranges]:
    assert isinstance(profile, ScoreProfile)
    judged = [case for case in cases if case.judgements]
    for name in profile.dimensions:
        if own := [c for c in judged if isinstance(c.expected, dict) and name in c.expected]:
            sheet = ScoreSheet.of(own, name, profile.scale, profile.band_width)
            yield ranges_picture(chart(sheet), name if len(profile.dimensions) > 1 else None)
