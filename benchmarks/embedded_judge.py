"""A few-shot label judge: voirdire's engine against a plain transformers loop.

Run it as `python benchmarks/embedded_judge.py`. Loading and one warm-up call are left out of
both times. voirdire's time includes its ledger and computing the shared prefix.
"""

import argparse
import asyncio
import json
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import torch
import transformers

from voirdire.engine.engine import Job, open_engine
from voirdire.models.local.loading import best_device
from voirdire.models.local.location import locate
from voirdire.models.protocol import Message, Request
from voirdire.models.settings import ModelSettings

TARGET = 4
LABELS = ["supported", "unsupported"]
SCHEMA = {"type": "object", "properties": {"label": {"enum": LABELS}}, "required": ["label"]}
INSTRUCTION = (
    "Decide whether the evidence supports the claim. "
    'Reply with JSON: {"label": "supported"} or {"label": "unsupported"}.'
)
WARM_UP: list[Message] = [{"role": "user", "content": "Hello"}]


def conversations(count: int, shots: int) -> list[list[Message]]:
    """Prompts for the demo suite's last items, with its first ones as the examples."""
    suite = files("voirdire.suites").joinpath("bundled/demo/claims.jsonl")
    items = [json.loads(line) for line in suite.read_text(encoding="utf-8").splitlines()]

    def question(item: dict[str, str]) -> Message:
        return {"role": "user", "content": f"Evidence: {item['evidence']}\nClaim: {item['claim']}"}

    start: list[Message] = [{"role": "system", "content": INSTRUCTION}]
    for item in items[:shots]:
        answer = json.dumps({"label": item["expected"]})
        start += [question(item), {"role": "assistant", "content": answer}]
    return [[*start, question(item)] for item in items[shots:][-count:]]


def plain_loop(model: str, prompts: list[list[Message]]) -> tuple[float, list[str]]:
    folder = locate(model, Path())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    network.to(best_device())

    def reply(messages: list[Message]) -> str:
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        ).to(network.device)
        output = network.generate(**inputs, max_new_tokens=16, do_sample=False)
        return str(tokenizer.decode(output[0, inputs.input_ids.numel() :], True))

    reply(WARM_UP)
    started = time.perf_counter()
    replies = [reply(messages) for messages in prompts]
    return time.perf_counter() - started, replies


async def embedded(model: str, prompts: list[list[Message]]) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as ledgers:
        job = Job(Path(), ledgers=Path(ledgers))
        async with open_engine(ModelSettings(model=f"local/{model}"), job, "benchmark") as engine:
            await engine.ask([Request(WARM_UP, SCHEMA, LABELS)], 1)
            started = time.perf_counter()
            requests = [Request(messages, SCHEMA, LABELS) for messages in prompts]
            answers = await engine.ask(requests, len(requests))
            labels = [json.loads(answer.reply.text)["label"] for answer in answers if answer]
            return time.perf_counter() - started, labels


def measure(model: str, items: int, shots: int) -> dict[str, object]:
    """Both times, their ratio, and how often the loop wrote the label that voirdire chose."""
    prompts = conversations(items, shots)
    ours, labels = asyncio.run(embedded(model, prompts))
    plain, replies = plain_loop(model, prompts)
    same = sum(f'"{label}"' in reply for label, reply in zip(labels, replies, strict=True))
    return {
        "model": model,
        "items": len(prompts),
        "shots": shots,
        "plain_seconds": round(plain, 2),
        "voirdire_seconds": round(ours, 2),
        "ratio": round(plain / ours, 2),
        "target": TARGET,
        "same_label": same,
        "versions": {"torch": torch.__version__, "transformers": transformers.__version__},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--items", type=int, default=32)
    parser.add_argument("--shots", type=int, default=4)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2))
