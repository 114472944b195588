"""The judged cases that a figure may count, and the figure that they give."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import takewhile
from operator import attrgetter
from typing import Literal

from voirdire.judges.cases import Case
from voirdire.judges.metrics import Metric, Rate
from voirdire.stats.betting import anytime_lower_bound
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.rates import LowerBound, Tally, fixed_lower_bound, rate_interval

Test = Literal["sequential", "fixed"]
Group = Sequence[Case]

BOUNDS: dict[Test, LowerBound] = {"sequential": anytime_lower_bound, "fixed": fixed_lower_bound}
_LOOKS_ALLOWED_FOR = 5
"""A statistic has no anytime bound, so after early stopping its tails are divided by this."""
_JUDGEMENTS = attrgetter("judgements")


class Stream:
    """The groups that one metric covers, in the order in which they count.

    Only the unbroken run of judged groups from the start is evidence. Counting whatever else
    happens to be judged would let one bar's sampling tilt another's figure.
    """

    def __init__(self, metric: Metric, cases: Sequence[Case]) -> None:
        self.metric = metric
        by_group: dict[str, list[Case]] = {}
        for case in filter(metric.covers, cases):
            by_group.setdefault(case.group, []).append(case)
        self.groups: Sequence[Group] = list(by_group.values())
        self.largest = max(map(len, self.groups), default=1)
        self.size = sum(map(len, self.groups))
        self.counted = 0
        self._against: Counter[tuple[float, int]] = Counter()
        self._in_favour: Counter[tuple[float, int]] = Counter()
        self.catch_up()

    def catch_up(self, most: int | None = None) -> None:
        """Count the groups that have been judged since the last look, up to `most` in all."""
        end = len(self.groups) if most is None else min(most, len(self.groups))
        waiting = map(self.groups.__getitem__, range(self.counted, end))
        judged = [*takewhile(_is_judged, waiting)]
        self.counted += len(judged)
        if isinstance(self.metric, Rate):
            results = Counter(map(partial(_right_failed_and_size, self.metric), judged))
            for (right, failed, size), count in results.items():
                self._against[right, size] += count
                self._in_favour[min(right + failed, size), size] += count

    def replay(self, looks: Iterable[int]) -> Iterator["Stream"]:
        """This stream as it stood after each of a rising number of groups."""
        past = copy(self)
        past.counted, past._against, past._in_favour = 0, Counter(), Counter()
        for groups in looks:
            past.catch_up(groups)
            yield past

    @property
    def finished(self) -> bool:
        return self.counted == len(self.groups)

    @property
    def cases(self) -> list[Case]:
        return [case for group in self.groups[: self.counted] for case in group]

    def tally(self, against: bool = True) -> Tally:
        """The verdicts that count for the judge, with failures against it or in its favour."""
        return Tally(self._against if against else self._in_favour, self.largest)

    def layout(self) -> Tally:
        """Every group, as a flawless judge would leave it."""
        return Tally(Counter((float(len(g)), len(g)) for g in self.groups), self.largest)

    def estimate(self, test: Test, tails: Tails, against: bool = True) -> Estimate:
        metric = self.metric
        if isinstance(metric, Rate):
            tally = self.tally(against)
            shown = tally if metric.higher_is_better else tally.complement()
            return rate_interval(shown, tails, BOUNDS[test])
        if test == "sequential":
            tails = Tails(*(tail / _LOOKS_ALLOWED_FOR for tail in tails))
        return metric.estimate(self.cases, tails, against)

    def run_values(self) -> list[float | None]:
        """The observed value in each run alone, when there were several."""
        cases = self.cases
        runs = len(cases[0].judgements) if cases else 0
        alone = ([replace(c, judgements=[c.judgements[run]]) for c in cases] for run in range(runs))
        return [Stream(self.metric, one).observed() for one in alone] if runs > 1 else []

    def observed(self) -> float | None:
        if not isinstance(self.metric, Rate):
            return self.estimate("fixed", Tails()).value
        tally = self.tally()
        return (tally if self.metric.higher_is_better else tally.complement()).rate


def _is_judged(group: Group) -> bool:
    return all(map(_JUDGEMENTS, group))


def _right_failed_and_size(rate: Rate, group: Group) -> tuple[float, float, int]:
    right = failed = 0.0
    for case in group:
        for judgement in case.judgements:
            credit, lost = rate.credit(case, judgement)
            right += credit
            failed += lost
    runs = len(group[0].judgements)
    return right / runs, failed / runs, len(group)


def by_category(cases: Sequence[Case]) -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {}
    for case in cases:
        if case.category is not None:
            found.setdefault(case.category, []).append(case)
    return dict(sorted(found.items()))
