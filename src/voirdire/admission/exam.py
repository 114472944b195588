"""An examination with everything fixed, before any call is made."""

from collections.abc import Sequence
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
        found = list(self._unpassable())
        if not self.bars:
            found.append("The profile sets no `bars`, so the receipt will vouch for nothing.")
        if excluded := self.layout.excluded:
            found.append(
                f"Items that appear in the judge's own prompt don't count: "
                f"{', '.join(excluded[:10])}{' and more' if len(excluded) > 10 else ''}."
            )
        if repeats := self.layout.repeats:
            found.append(
                f"{repeats:,} of the items look the same to the judge as another. "
                "Each is asked once, and shares a group with its twin."
            )
        return found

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
