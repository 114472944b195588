"""An examination with everything fixed, before any call is made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voirdire.admission.bars import set_trials
from voirdire.admission.figures import Design
from voirdire.admission.layout import Layout, lay_out
from voirdire.admission.receipt import Split, SuiteBinding
from voirdire.admission.stopping import choose_test
from voirdire.errors import InputError
from voirdire.judges.judge import Judge
from voirdire.judges.metrics import Bar, Rate
from voirdire.judges.probing import Prober
from voirdire.judges.profile import Profile
from voirdire.stats.sizing import items_for_rate

OUTSIZED = 5
"""A group this many times the mean size costs the suite much of its power."""


@dataclass(frozen=True)
class Exam:
    pack: Path
    name: str
    profile: Profile
    judge: Judge
    suite: SuiteBinding
    layout: Layout
    bars: Sequence[Bar]
    design: Design
    prober: Prober | None = None

    def warnings(self) -> list[str]:
        """What the user should know before paying for it."""
        found = [*self._unpassable(), *self._unguarded(), *self._outsized_group()]
        found += self.profile.warnings()
        if not self.bars:
            found.append("The profile sets no `bars`, so the receipt will vouch for nothing.")
        if excluded := self.layout.excluded:
            found.append(
                f"Items that appear in the judge's own prompt don't count: {_some(excluded)}."
            )
        if repeats := self.layout.repeats:
            found.append(
                f"{repeats:,} of the items look the same to the judge as another. "
                "Each shares a group with its twin."
            )
        return found

    def _unguarded(self) -> Iterator[str]:
        floors = {bar.name: bar.metric for bar in self.bars if bar.category}
        for name, metric in floors.items():
            guarded = {bar.category for bar in self.bars if bar.name == name}
            present = {case.category for case in self.layout.cases if metric.covers(case)}
            if small := sorted(filter(None, present - guarded)):
                yield (
                    f"{name} doesn't check these categories, which have under "
                    f"{self.profile.category_minimum} {metric.of}: {_some(small)}."
                )

    def _outsized_group(self) -> Iterator[str]:
        sizes = Counter(case.group for case in self.layout.cases)
        [(name, size)] = sizes.most_common(1)
        if size > OUTSIZED * sizes.total() / len(sizes):
            yield (
                f"The group {name} has {size:,} items, far more than most. Every interval allows "
                "for another like it, so dropping some of its items would narrow them."
            )

    def _unpassable(self) -> list[str]:
        if self.design.comparison_only:
            return []
        found = []
        for trial in set_trials(self.bars, self.layout.cases, self.design.test):
            bar, layout = trial.bar, trial.stream.layout()
            if bar.rule != "proven" or not isinstance(bar.metric, Rate) or trial.proven_by(layout):
                continue
            fewest = items_for_rate(layout, 1.0, trial.proven_by)
            found.append(
                f"This suite is too small ever to pass {bar.name}: it has "
                f"{trial.stream.size:,} {bar.metric.of}"
                + (f", and even a flawless judge needs {fewest:,}." if fewest else ".")
            )
        return found


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (" and more" if len(names) > 10 else "")


def set_exam(
    pack: Path,
    name: str,
    profile: Profile,
    *,
    all_items: bool = False,
    comparison_only: bool = False,
    tune: bool = False,
) -> Exam:
    """Read and check the suite and the prompt. Calls nothing, and runs none of the pack's code."""
    if tune and profile.holdout is None:
        raise InputError(f"tuning needs a split: add `holdout: 0.5` to the profile {name}")
    split: Split = "tune" if tune else "holdout" if profile.holdout else "whole"
    location = profile.locate_suite(pack)
    judge = profile.judge(pack)
    suite = profile.read_suite(location.path, judge.fields)
    layout = lay_out(suite, judge, split, profile.holdout)
    judge.arrange(layout.items)
    if prober := Prober.of(profile, judge):
        for item, case in zip(layout.items, layout.cases, strict=True):
            case.unprobed = prober.unprobed(item)
    bars = profile.bars_for(layout.cases)
    comparison_only = comparison_only or tune or profile.only_compared
    test = "fixed" if all_items or comparison_only else choose_test(bars, layout.cases)
    binding = SuiteBinding(
        name=location.name,
        source=location.source,
        digest=suite.digest,
        size=len(suite.items),
        split=split,
        excluded=list(layout.excluded),
    )
    design = Design(test=test, comparison_only=comparison_only)
    return Exam(pack, name, profile, judge, binding, layout, bars, design, prober)
