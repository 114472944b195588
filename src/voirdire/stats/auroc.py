"""The area under the ROC curve, with an interval that respects groups."""

import numpy as np
from numpy.typing import NDArray

from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.jackknife import Floats, Groups, bounded
from voirdire.stats.scores import pair_totals


def auroc(
    positive: NDArray[np.bool_], scores: Floats, groups: Groups, tails: Tails, against: bool = True
) -> Estimate:
    """The chance that a positive item outscores a negative one, a tie counting half.

    Scores have a column a run. A failure, NaN, ranks below or above every score.
    """
    if positive.all() or not positive.any():
        return Estimate(None, 0.0, 1.0)
    filled = np.where(
        np.isnan(scores), np.where(positive == against, -np.inf, np.inf)[:, None], scores
    )
    areas = np.mean([_areas(positive, run, groups) for run in filled.T], axis=0)
    # One unseen item counts for most in the rarer class, so that class sizes the allowance.
    rarer = positive if positive.mean() < 0.5 else ~positive
    return bounded(float(areas[0]), areas[1:], groups[rarer], (0, 1), tails).estimate


def _areas(positive: NDArray[np.bool_], scores: Floats, groups: Groups) -> Floats:
    net, mixed, _ = pair_totals(positive.astype(float), scores, groups)
    return np.asarray(0.5 + np.divide(net, 2 * mixed, out=np.zeros_like(net), where=mixed > 0))
