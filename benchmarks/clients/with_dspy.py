"""DSPy's async `Predict`, with its caches and history off. It stores nothing."""

import asyncio
from typing import Literal

import dspy

from benchmarks.clients.task import PROFILE, accuracy


class Support(dspy.Signature):
    """Does the evidence support the claim?"""

    claim: str = dspy.InputField()
    evidence: str = dspy.InputField()
    reason: str = dspy.OutputField()
    label: Literal["supported", "unsupported"] = dspy.OutputField()


async def judge(item: dict[str, str]) -> str:
    return (await predict.acall(claim=item["claim"], evidence=item["evidence"])).label


dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
model = dspy.LM(
    PROFILE["model"], "chat", api_base=PROFILE["base_url"], api_key="unused", cache=False
)
dspy.configure(lm=model, disable_history=True, max_trace_size=0)
predict = dspy.Predict(Support)
print(asyncio.run(accuracy(judge)))
