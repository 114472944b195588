"""Scores counted against their ranges, in a grid whose size doesn't grow with the corpus."""

import numpy as np

from voirdire.gym.records import Chart, ChartRow
from voirdire.judges.score_sheet import ScoreSheet
from voirdire.stats.concordance import Counts
from voirdire.stats.jackknife import Floats

MOST_COLUMNS = 11
MOST_ROWS = 20


def chart(sheet: ScoreSheet) -> Chart:
    """A row a range, highest first. Ranges are merged by their midpoints if there are many."""
    bottom, span = sheet.scale[0], sheet.scale[1] - sheet.scale[0]
    failed = np.isnan(sheet.scores)
    whole = float(span).is_integer() and not ((sheet.scores[~failed] - bottom) % 1).any()
    steps = int(span) if whole and span < MOST_COLUMNS else MOST_COLUMNS - 1

    def columns(scores: Floats) -> Counts:
        return np.floor((scores - bottom) / span * steps + 0.5).astype(np.int64)

    keys = sheet.midpoints[:, 0] + 1j * sheet.ranges[:, 1]
    if len(np.unique(keys)) > MOST_ROWS:
        keys = np.floor((sheet.midpoints[:, 0] - bottom) / span * steps).clip(max=steps - 1)
    rows = []
    for key in np.unique(keys)[::-1]:
        own = keys == key
        ends = np.array([sheet.ranges[own].min(), sheet.ranges[own].max()])
        first, last = columns(ends).tolist()
        counts = np.bincount(columns(sheet.scores[own][~failed[own]]), minlength=steps + 1)
        rows.append(
            ChartRow(
                expected=ends.tolist(),
                counts=counts.tolist(),
                first=first,
                last=last,
                failures=int(failed[own].sum()),
            )
        )
    return Chart(scores=np.linspace(*sheet.scale, steps + 1).round(9).tolist(), rows=rows)
