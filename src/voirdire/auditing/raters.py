"""How well several raters agree with one another, beside how well the judge agrees with them."""

from itertools import permutations

import numpy as np

from voirdire.admission.figures import Figure
from voirdire.auditing.classes import decided, label_metrics, measure
from voirdire.auditing.figures import Agreement, Ceiling
from voirdire.auditing.scores import Ranking, mean_tau
from voirdire.auditing.settings import Settings
from voirdire.auditing.sheet import Sheet, majority
from voirdire.stats.distinct import renumber
from voirdire.stats.jackknife import Floats

_FARTHEST_PAIRED = 6
"""A crowd's raters are each paired with their neighbours, which keeps the work linear."""
_FEWEST_ITEMS = 10
"""A rater of fewer items than this, and than the others, has no τ worth averaging."""


def ceiling(sheets: dict[str, Sheet], labels: list[str], settings: Settings) -> Ceiling | None:
    """`None` unless some item has two ratings."""
    counts = {name: (~np.isnan(sheet.answers.low)).sum(axis=1) for name, sheet in sheets.items()}
    shared = {name: count > 1 for name, count in counts.items() if (count > 1).any()}
    if not shared:
        return None
    if settings.kind == "score":
        metrics, tied = _scores({name: sheets[name] for name in shared}, settings), 0
    else:
        [sheet] = sheets.values()
        metrics, tied = _classes(sheet, labels, settings), int(majority(sheet.answers.low)[1].sum())
    return Ceiling(
        raters=max(int(count.max(initial=0)) for count in counts.values()),
        items=max(int(rows.sum()) for rows in shared.values()),
        tied=tied,
        metrics=metrics,
    )


def _classes(sheet: Sheet, labels: list[str], settings: Settings) -> dict[str, Agreement]:
    """Over every ordered pair of an item's raters, so that kappa is Fleiss's."""
    ratings = sheet.answers.low
    packed = np.take_along_axis(ratings, np.isnan(ratings).argsort(axis=1, kind="stable"), axis=1)
    pairs = [
        p for p in permutations(range(packed.shape[1]), 2) if abs(p[0] - p[1]) <= _FARTHEST_PAIRED
    ]
    firsts, seconds = (packed[:, list(side)] for side in zip(*pairs, strict=True))
    both = ~np.isnan(firsts + seconds)
    items = np.nonzero(both)[0]

    def agreement(verdicts: Floats) -> dict[str, Figure]:
        groups = renumber(sheet.groups[items])
        found = measure(label_metrics(labels, []), firsts[both], verdicts, groups, labels)
        count = {"items": int(both.any(axis=1).sum())}
        return {name: figure.model_copy(update=count) for name, figure in found.items()}

    raters = agreement(seconds[both][:, None, None])
    judge = agreement(decided(sheet.verdicts, settings).reshape(len(ratings), -1, 1)[items])
    return {name: Agreement(raters=raters[name], judge=judge[name]) for name in raters}


def _scores(sheets: dict[str, Sheet], settings: Settings) -> dict[str, Agreement]:
    """Each rater against the mean of the others, and the judge against those same means."""
    found = {name: _rankings(sheet, settings.ceiling_with_self) for name, sheet in sheets.items()}
    if len(settings.dimensions) < 2:
        named = {"kendall_tau": next(iter(found.values()))}
    else:
        named = {f"{name}.kendall_tau": pairs for name, pairs in found.items()}
        named["mean_kendall_tau"] = [pair for pairs in found.values() for pair in pairs]
    return {
        name: Agreement(
            raters=mean_tau([rater for rater, _ in pairs]),
            judge=mean_tau([judge for _, judge in pairs]),
        )
        for name, pairs in named.items()
    }


def _rankings(sheet: Sheet, with_self: bool) -> list[tuple[Ranking, Ranking]]:
    ratings = sheet.answers.ratings
    rated = ~np.isnan(ratings)
    count, total = rated.sum(axis=1), np.nansum(ratings, axis=1)
    usable = rated & (count > 1)[:, None]
    enough = min(_FEWEST_ITEMS, usable.sum(axis=0).max())
    rankings = []
    for own, rows in zip(ratings.T, usable.T, strict=True):
        if rows.sum() >= enough:
            others = (
                total[rows] / count[rows] if with_self else (total - own)[rows] / (count[rows] - 1)
            )
            reference, groups = others[:, None], sheet.groups[rows]
            judge = (reference, sheet.verdicts[rows, :, 0], groups)
            rankings.append(((reference, own[rows, None], groups), judge))
    return rankings
