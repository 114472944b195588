"""An Inspect AI task, with no display. It writes its usual log."""

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate, system_message

from benchmarks.clients.task import INSTRUCTION, ITEMS, PROFILE, prompt

task = inspect_ai.Task(
    dataset=[Sample(prompt(item), target=item["expected"], id=item["id"]) for item in ITEMS],
    solver=[system_message(INSTRUCTION), generate()],
    scorer=pattern(r'"label": "(\w+)"'),
)
[log] = inspect_ai.eval(
    task,
    model="openai-api/loopback/judge",
    model_base_url=PROFILE["base_url"],
    model_args={"api_key": "unused"},
    max_connections=PROFILE["concurrency"],
    display="none",
    log_realtime=False,
)
print(log.results.scores[0].metrics["accuracy"].value)
