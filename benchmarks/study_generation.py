"""A study's generation against transformers' `generate`, one planned prompt at a time.

Run it as `python benchmarks/study_generation.py STUDY`, on a folder from `voirdire study init`.
Both sides answer one sample of the registered arms' distinct prompts: pairs of neighbours, evenly
spaced along the order in which jobs run them. The plain side's time is then scaled by how often
prompts with as many shots recur in the whole plan, which is counted exactly. Loading isn't timed.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import torch

from voirdire.models.local.loading import best_device, load_tokenizer
from voirdire.models.protocol import count_characters
from voirdire.study.in_process import LocalGenerator
from voirdire.study.ledger import Generation
from voirdire.study.lock import open_design
from voirdire.study.schedule import Prompt, Schedule
from voirdire.study.scoring import reference_of, scores
from voirdire.study.setup import make_setup

NEIGHBOURS = 2


def distinct_prompts(schedule: Schedule) -> list[Prompt]:
    registered = {prompt for arm in schedule.arms if arm.registered for prompt in arm.prompts}
    return [
        prompt
        for job in schedule.jobs()
        for prompt in sorted(job.prompts.values(), key=lambda prompt: str(prompt.messages))
        if prompt in registered
    ]


def sample(ordered: list[Prompt], count: int) -> list[Prompt]:
    step = len(ordered) // (count // NEIGHBOURS)
    starts = range(step // 2, len(ordered), step)
    return [prompt for start in starts for prompt in ordered[start : start + NEIGHBOURS]][:count]


def mean_characters(prompts: list[Prompt]) -> float:
    return fmean(count_characters(prompt.messages) for prompt in prompts)


def repeats(schedule: Schedule) -> dict[int, float]:
    """Planned prompts for each distinct one, by the number of shots."""
    planned = [(a.k, p.fingerprint) for a in schedule.arms if a.registered for p in a.prompts]
    all_of, distinct = Counter(k for k, _ in planned), Counter(k for k, _ in set(planned))
    return {k: all_of[k] / distinct[k] for k in all_of}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=32)
    arguments = parser.parse_args()

    design, _ = open_design(arguments.study)
    schedule = Schedule(design, make_setup(design))
    distinct, recurs = distinct_prompts(schedule), repeats(schedule)
    prompts = sample(distinct, arguments.prompts)
    settings = design.plan.generator.model_copy(update={"revision": None})
    plan = design.plan.model_copy(update={"generator": settings, "metrics": ("exact_match",)})
    generator = LocalGenerator(plan, arguments.model, arguments.study)
    network, tokenizer = generator.network(settings.dtype), load_tokenizer(generator.files)
    with torch.inference_mode():
        network(torch.ones(1, 64, dtype=torch.long, device=network.device))

    ours: dict[Prompt, Generation] = {}
    started = time.perf_counter()
    generator.generate(prompts, None, ours.__setitem__)
    our_seconds = time.perf_counter() - started

    plain_seconds = planned_seconds = 0.0
    same_text = same_scores = read = 0
    for prompt in prompts:
        started = time.perf_counter()
        inputs = tokenizer.apply_chat_template(
            prompt.messages, add_generation_prompt=True, return_tensors="pt"
        ).to(network.device)
        output = network.generate(
            **inputs, do_sample=False, repetition_penalty=1, max_new_tokens=settings.max_new_tokens
        )
        length = inputs["input_ids"].shape[1]
        text = tokenizer.decode(output[0, length:], skip_special_tokens=True)
        plain_seconds += (seconds := time.perf_counter() - started)
        planned_seconds += seconds * recurs[len(prompt.shots)]
        reference, read = reference_of(prompt.target, plan), read + length
        same_text += text == ours[prompt].prediction
        same_scores += scores(text, reference) == scores(ours[prompt].prediction, reference)

    found = {
        "device": best_device().type,
        "prompts": len(prompts),
        "length_against_the_plans": mean_characters(prompts) / mean_characters(distinct),
        "tokens_read": read / len(prompts),
        "tokens_written": fmean(generation.tokens for generation in ours.values()),
        "voirdire_seconds": our_seconds,
        "plain_seconds": plain_seconds,
        "same_text": same_text,
        "same_scores": same_scores,
        "ratio_on_the_same_prompts": plain_seconds / our_seconds,
        "ratio": planned_seconds / our_seconds,
    }
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()
