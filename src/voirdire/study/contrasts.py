"""One organization's contrasts and readings on one metric."""

from collections.abc import Sequence

from voirdire.stats.crossed import TAIL, crossed_draws, percentile_interval, two_way_interval
from voirdire.stats.holm import holm
from voirdire.stats.jackknife import Floats
from voirdire.stats.panel import Panel, TooFewError
from voirdire.study.corpus import Example
from voirdire.study.pairing import Method, Score
from voirdire.study.plan import Metric, Plan
from voirdire.study.results import OWN_SIBLING, VERSUS_ADAPTERS, Contrast, MethodReading, Reread
from voirdire.study.rule import Verdict, attribute, interpret, p_value, read_interval
from voirdire.study.schedule import Role

_REPORTED = {
    "sibling - foreign": (Role.SIBLING, Role.FOREIGN),
    "own - none": (Role.OWN, Role.BASE),
    "own - random": (Role.OWN, Role.RANDOM),
    "random - none": (Role.RANDOM, Role.BASE),
}


class Reader:
    """Reads methods on the same examples."""

    def __init__(self, plan: Plan, metric: Metric, score: Score, kept: set[Example]) -> None:
        self._plan = plan
        self._metric = metric
        self._sesoi = plan.sesoi_of(metric)
        self._score = score
        self._kept = kept

    def read(self, retrieval: Sequence[Method], adapters: Method | None) -> list[MethodReading]:
        """Readings that are not yet adjusted for their number."""
        if adapters is None:
            return [self._read(method, None) for method in retrieval]
        theirs = self._read(adapters, None)
        return [*(_jointly(self._read(method, adapters), theirs) for method in retrieval), theirs]

    def _read(self, method: Method, adapters: Method | None) -> MethodReading:
        panel = self._panel(method, self._kept)
        main, draws = self._measure(panel)
        contrasts = {OWN_SIBLING: main}
        for name, roles in _REPORTED.items():
            if all(role in method.roles for role in roles):
                contrasts[name] = self._measure(self._panel(method, self._kept, roles))[0]
        if adapters:
            difference = panel.minus(self._panel(adapters, self._kept))
            contrasts[VERSUS_ADAPTERS] = self._measure(difference)[0]
        reading = read_interval(main.low, main.high, self._sesoi)
        p = p_value(draws, self._sesoi)
        return MethodReading(
            metric=self._metric,
            organization=method.organization.name,
            method=method.name,
            sesoi=self._sesoi,
            reading=reading,
            calibrated_reading=read_interval(
                main.calibrated_low, main.calibrated_high, self._sesoi
            ),
            p=p,
            holm_p=p,
            holm_reading=reading,
            all_tied=not panel.sums.any(),
            contrasts=contrasts,
            means={role: method.mean(role, self._kept, self._score) for role in method.roles},
            reread=self._reread(method, reading) if method.k else None,
        )

    def _reread(self, method: Method, reading: Verdict) -> Reread:
        flagged = method.near_duplicates(self._kept, self._plan.thresholds.leakage_jaccard)
        try:
            contrast, _ = self._measure(self._panel(method, self._kept - flagged))
            again = read_interval(contrast.low, contrast.high, self._sesoi)
        except TooFewError:
            contrast, again = None, Verdict.UNREADABLE
        return Reread(
            removed=len(flagged),
            contrast=contrast,
            reading=again,
            attribution=attribute(reading, again),
        )

    def _panel(
        self,
        method: Method,
        kept: set[Example],
        roles: tuple[Role, Role] = (Role.OWN, Role.SIBLING),
    ) -> Panel:
        return method.contrast(*roles, kept, self._score, self._plan.thresholds.min_changes)

    def _measure(self, panel: Panel) -> tuple[Contrast, Floats]:
        draws = crossed_draws(panel, self._plan.draws, self._plan.seeds.bootstrap)
        low, high = percentile_interval(draws)
        calibrated = two_way_interval(panel, step=1 if self._metric == "exact_match" else 0)
        contrast = Contrast(
            value=panel.estimate,
            low=low,
            high=high,
            calibrated_low=calibrated[0],
            calibrated_high=calibrated[1],
            per_run=panel.per_run.tolist(),
        )
        return contrast, draws


def _jointly(retrieval: MethodReading, adapters: MethodReading) -> MethodReading:
    # With nothing but ties, as from a model that never matches, "none" rests on a point.
    floor = any(
        r.all_tied and r.calibrated_reading is not Verdict.NONE for r in (retrieval, adapters)
    )
    if floor or not retrieval.reread:
        return retrieval
    meaning = interpret(retrieval.reading, retrieval.reread.attribution, adapters.reading)
    return retrieval.model_copy(update={"interpretation": meaning})


def with_holm(family: Sequence[MethodReading]) -> list[MethodReading]:
    """A reading stands if its adjusted p-value does; otherwise it becomes inconclusive."""
    return [
        one.model_copy(
            update={
                "holm_p": p,
                "holm_reading": one.reading if p <= 2 * TAIL else Verdict.INCONCLUSIVE,
            }
        )
        for one, p in zip(family, holm([one.p for one in family]), strict=True)
    ]
