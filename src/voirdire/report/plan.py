"""A plan as blocks."""

from voirdire.admission.planning import CHARACTERS_PER_TOKEN, Plan, Spending
from voirdire.report.blocks import Block, Heading, Table, Text, counted


def plan_blocks(plan: Plan) -> list[Block]:
    test = "stops early once the bars are settled" if plan.test == "sequential" else "every item"
    blocks: list[Block] = [
        Heading(f"Plan for {plan.profile} on {plan.suite}", 1),
        Text(f"{counted(plan.runs, 'run')}; {test}. No call was made."),
        *(Text(warning, "unsure") for warning in plan.warnings),
    ]
    if plan.needs:
        rows = [
            [
                need.bar,
                f"{need.available:,} {need.of}",
                _count(need.fewest),
                "-" if need.comfortable is None else f"{need.comfortable:.2f}",
                _count(need.typical),
                _count(need.nine_in_ten),
            ]
            for need in plan.needs
        ]
        columns = ["bar", "the suite has", "flawless judge", "a judge at", "typically", "9 in 10"]
        blocks += [Heading("Items needed to pass"), Table(columns, rows)]
    spending = [_spending("typical", plan.typical), _spending("at most", plan.most)]
    return [
        *blocks,
        Heading("Spending"),
        Table(["", "items", "calls", "tokens in", "tokens out", "cost"], spending),
        Text(
            f"At {CHARACTERS_PER_TOKEN} characters a token and {plan.reply_tokens:,} tokens a "
            "reply, before retries and before anything that the ledger already holds.",
            "quiet",
        ),
    ]


def _count(items: int | None) -> str:
    return "-" if items is None else f"{items:,}"


def _spending(name: str, spent: Spending) -> list[str]:
    counts = (spent.items, spent.calls, spent.input_tokens, spent.output_tokens)
    return [name, *map(_count, counts), "no prices" if spent.cost is None else f"{spent.cost:,.4f}"]
