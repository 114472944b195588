"""The pack's profile and suite, for a client that knows nothing of packs."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

PROFILE = json.loads(Path("voirdire.yaml").read_text())["profiles"]["support"]
ITEMS = [json.loads(line) for line in Path(PROFILE["suite"]).read_text().splitlines()]
INSTRUCTION = 'Answer with one JSON object with the keys "reason" (brief) and "label".'


def prompt(item: dict[str, str]) -> str:
    text = PROFILE["prompt"].replace("{{ claim }}", item["claim"])
    return text.replace("{{ evidence }}", item["evidence"])


async def accuracy(judge: Callable[[dict[str, str]], Awaitable[str]]) -> float:
    waiting = iter(ITEMS)

    async def work() -> int:
        return sum([await judge(item) == item["expected"] for item in waiting])

    return sum(await asyncio.gather(*(work() for _ in range(PROFILE["concurrency"])))) / len(ITEMS)
