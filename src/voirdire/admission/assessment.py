"""From judged cases to figures, bars and a status. Nothing here calls a model or reads a file."""

from collections import Counter
from collections.abc import Sequence

from voirdire.admission.bars import Trial, set_trials
from voirdire.admission.evidence import Stream, Test, by_category
from voirdire.admission.figures import Assessment, BarResult, Category, Design, Figure, Status, Stop
from voirdire.admission.stopping import is_futile, next_round
from voirdire.judges.cases import Case
from voirdire.judges.metrics import Rate
from voirdire.judges.profile import Profile
from voirdire.stats.estimate import Estimate, Tails
from voirdire.stats.sizing import items_at_this_pace

RUNS_FOR_TRUST = 3


def assess(profile: Profile, cases: Sequence[Case], design: Design) -> Assessment:
    """Assess cases that stand in the order in which they count."""
    judged = [case for case in cases if case.judgements]
    trials = set_trials(profile.bars_for(cases), cases, design.test)
    bars = [_bar_result(trial) for trial in trials]
    recurring = [
        bar.title for bar in bars if not bar.soft and 2 * len(bar.missed_in_runs) >= profile.runs
    ]
    cautions = _cautions(profile, bars, recurring) + profile.cautions(judged)
    barred = {trial.bar.metric.name: trial.tails for trial in trials if not trial.bar.category}
    stop = _stop(trials, design.test, everything=len(judged) == len(cases))
    return Assessment(
        status=_status(bars, cautions, design, stop),
        items=len(judged),
        failures=count_failures(judged),
        metrics={
            metric.name: figure(
                Stream(metric, cases), design.test, barred.get(metric.name, Tails())
            )
            for metric in profile.measured()
        },
        bars=bars,
        cautions=cautions,
        recurring_failures=recurring,
        stop=stop,
        unstable_items=sum(_unstable(case) for case in judged if len(case.judgements) > 1),
        categories={
            name: _category(profile, members, design.test)
            for name, members in by_category(cases).items()
        },
        confusion=profile.confusion(judged),
    )


def figure(stream: Stream, test: Test, tails: Tails = Tails()) -> Figure:
    """A metric's figure. One that has a bar takes that bar's tails, so that the two agree."""
    cases = stream.cases
    worst = stream.estimate(test, tails)
    failed = any(j.failure or j.parts for case in cases for j in case.judgements)
    best = stream.estimate(test, tails, against=False) if failed else worst
    return Figure.between(worst, best, len(cases), stream.counted, stream.run_values())


def count_failures(cases: Sequence[Case]) -> dict[str, int]:
    suspect = (j for case in cases for j in case.judgements if j.failure or j.parts)
    causes = Counter(cause.value for judgement in suspect for cause in judgement.causes())
    return dict(sorted(causes.items()))


def _unstable(case: Case) -> bool:
    return any(judgement.verdict != case.judgements[0].verdict for judgement in case.judgements)


def _category(profile: Profile, cases: Sequence[Case], test: Test) -> Category:
    streams = [Stream(metric, cases) for metric in profile.metrics() if isinstance(metric, Rate)]
    return Category(
        items=sum(bool(case.judgements) for case in cases),
        failures=count_failures(cases),
        metrics={stream.metric.name: figure(stream, test) for stream in streams if stream.size},
    )


def _bar_result(trial: Trial) -> BarResult:
    bar, stream, outcome = trial.bar, trial.stream, trial.outcome()
    value, low, high = trial.estimate()
    return BarResult(
        name=bar.name,
        metric=bar.metric.name,
        category=bar.category,
        direction="at_least" if bar.metric.higher_is_better else "at_most",
        threshold=bar.threshold,
        rule=bar.rule,
        soft=bar.soft,
        outcome=outcome,
        value=value,
        low=low,
        high=high,
        items=len(stream.cases),
        of=bar.metric.of,
        available=stream.size,
        more_items=_more_items(trial, Estimate(value, low, high)) if outcome == "open" else None,
        missed_in_runs=[
            run for run, value in enumerate(stream.run_values(), 1) if not trial.meets(value)
        ],
    )


def _more_items(trial: Trial, estimate: Estimate) -> int | None:
    seen = len(trial.stream.cases)
    if trial.test == "fixed" and not trial.stream.finished:
        return trial.stream.size - seen
    if isinstance(trial.bar.metric, Rate):
        needed = items_at_this_pace(
            trial.stream.tally(), lambda tally: trial.proven_by(tally) or trial.refuted_by(tally)
        )
        return None if needed is None else max(1, needed - seen)
    if estimate.value is None or (gap := trial.bar.threshold - estimate.value) == 0:
        return None
    reach = (estimate.high if gap > 0 else estimate.low) - estimate.value
    return max(1, round(seen * (reach / gap) ** 2) - seen)  # width shrinks with the square root


def _cautions(profile: Profile, bars: Sequence[BarResult], recurring: Sequence[str]) -> list[str]:
    cautions = []
    if not profile.reference:
        cautions.append("the profile isn't marked `reference: true`")
    if profile.runs < RUNS_FOR_TRUST:
        cautions.append(f"fewer than {RUNS_FOR_TRUST} runs, so its stability is untested")
    if all(bar.rule == "floor" for bar in bars):
        cautions.append("its only bars are floors on observed rates, so nothing is proven")
    cautions += [f"{title} missed its bar in half or more of the runs" for title in recurring]
    return cautions


def _stop(trials: Sequence[Trial], test: Test, everything: bool) -> Stop:
    if everything:
        return "all_items"
    if test == "fixed" or next_round(trials):
        return "max_calls"
    outcomes = [(trial, trial.outcome()) for trial in trials]
    if any(outcome == "failed" for _, outcome in outcomes):
        return "settled"
    gave_up = (o == "open" and not t.stream.finished and is_futile(t) for t, o in outcomes)
    return "futility" if any(gave_up) else "settled"


def _status(
    bars: Sequence[BarResult], cautions: Sequence[str], design: Design, stop: Stop
) -> Status:
    outcomes = {bar.outcome for bar in bars if not bar.soft}
    if stop == "max_calls":
        return Status.INCONCLUSIVE
    if design.comparison_only or not outcomes:
        return Status.COMPARISON_ONLY
    if "failed" in outcomes:
        return Status.FAILED
    if "open" in outcomes:
        return Status.INCONCLUSIVE
    return Status.CONDITIONAL_PASS if cautions else Status.TRUSTED_BASELINE
