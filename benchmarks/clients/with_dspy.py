"""DSPy at its cheapest: its async `LM` alone, with no adapter, cache or history."""

import asyncio
import json

import dspy

from benchmarks.clients.task import PROFILE, accuracy, prompt


async def judge(item: dict[str, str]) -> str:
    [text] = await model.acall(prompt(item))
    return json.loads(text)["label"]


dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
dspy.configure(disable_history=True)
model = dspy.LM(
    PROFILE["model"], "chat", api_base=PROFILE["base_url"], api_key="unused", cache=False
)
print(asyncio.run(accuracy(judge)))
