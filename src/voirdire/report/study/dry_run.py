"""A study's dry run as blocks."""

from voirdire.report.blocks import Block, Bullets, Heading, Table, Text, counted, number
from voirdire.study.cost import Cost
from voirdire.study.dry_run import DryRun
from voirdire.study.rule import Verdict


def dry_run_blocks(result: DryRun) -> list[Block]:
    state = "The plan agrees with its lock." if result.locked else "The plan isn't locked yet."
    return [
        Heading("Dry run", 1),
        Text(f"{state} No model was used."),
        *_corpora(result),
        *_cost(result.cost, len(result.jobs)),
        *_power(result),
    ]


def _corpora(result: DryRun) -> list[Block]:
    columns = [
        {
            "rows read": f"{corpus.counts['read']:,}",
            **{
                f"removed: {stage.replace('_', ' ')}": f"{count:,}"
                for stage, count in corpus.counts.items()
                if stage != "read"
            },
            "train rows": f"{corpus.windows['train']:,}",
            "rows in a pool": _span(*map(str, sorted(corpus.pool_sizes.values()))),
            "targets": f"{corpus.targets:,}",
            "targets that no bare reply can match": f"{corpus.unmatchable:,}",
            "partition seeds": ", ".join(map(str, corpus.seeds)),
        }
        for corpus in result.corpora.values()
    ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    worst = max(check.leaking / check.targets for check in result.leakage)
    lengths = "; ".join(
        f"{counted(shots, 'shot')}: {length.median:,} and {length.maximum:,}"
        for shots, length in result.prompt_characters.items()
    )
    return [
        Heading("Corpora"),
        Table(["", *result.corpora], rows),
        Text(
            f"All {len(result.leakage)} leakage checks pass; at worst {worst:.1%} of targets leak."
        ),
        Text(f"A prompt's median and most characters, with {lengths}."),
    ]


def _cost(cost: Cost, jobs: int) -> list[Block]:
    rows = [
        [
            name.replace("_", " "),
            f"{arm.generations:,}",
            f"{arm.distinct_generations:,}",
            _span(*map(_hours, arm.ceiling_hours)),
            _hours(arm.measured_hours),
        ]
        for name, arm in cost.arms.items()
        if arm.generations
    ]
    training = cost.training
    blocks: list[Block] = [
        Heading("Cost"),
        Table(["arms", "generations", "distinct", "hours at most", "hours as measured"], rows),
        Text(
            f"Only the distinct ones are generated, in {counted(jobs, 'job')}. The ceiling has "
            "every planned reply run to the token budget, at assumptions.tokens_per_second.",
            "quiet",
        ),
    ]
    if training.adapters:
        measured = (
            "" if training.measured_hours is None else f", {_hours(training.measured_hours)} hours"
        )
        size = f"{counted(training.adapters, 'adapter')}, {counted(training.steps, 'step')}"
        blocks.append(
            Text(f"Training besides: {size}, {training.rows_seen:,} rows seen{measured}.")
        )
    if cost.measured_hours is None:
        return [*blocks, Text("To measure the hours, lock the plan and run it with --limit 20.")]
    pace = f"at the pace of the {counted(cost.measured_on, 'generation')} made so far"
    return [*blocks, Text(f"In all: {_hours(cost.measured_hours)} hours, {pace}.")]


def _power(result: DryRun) -> list[Block]:
    if result.unreadable:
        return [
            Heading("Power"),
            Text("No reading is reachable:", "bad"),
            Bullets(result.unreadable),
        ]
    rows: list[list[str | Text]] = [
        [
            f"{power.organization} {power.method}",
            f"± {number(power.half_width)}",
            f"from {number(power.detectable)}" if Verdict.CARRIES in power.reachable else "never",
            Text("reachable", "good")
            if Verdict.NONE in power.reachable
            else Text(f"unreachable below about {power.targets_for_none:,} targets", "unsure"),
        ]
        for power in result.power
    ]
    return [
        Heading("Power"),
        Table(["own - sibling", "interval", "carries or reversed", "none"], rows),
        Text(
            f"For exact match and a SESOI of {result.sesoi:g}, if own and sibling score "
            f"{result.assumed_discordance:.0%} of targets differently (assumptions.discordance). "
            "A true contrast of the size shown is found 4 times in 5.",
            "quiet",
        ),
    ]


def _hours(hours: float | None) -> str:
    if hours is None:
        return "-"
    return f"{hours:,.0f}" if hours >= 10 else f"{hours:.2f}"


def _span(*ordered: str) -> str:
    return ordered[0] if ordered[0] == ordered[-1] else f"{ordered[0]} to {ordered[-1]}"
