"""A study's generation against transformers' `generate`, one planned prompt at a time.

Run it as `python benchmarks/study_generation.py STUDY`, on a folder from `voirdire study init`.
Both sides answer one sample of the registered arms' distinct prompts, taken in short stretches
of the order in which a job runs them. The plain side's time is then scaled by how often prompts
with as many shots recur in the whole plan, which is counted exactly. Loading isn't timed.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from random import Random

import torch

from voirdire.models.local.loading import best_device, load_tokenizer
from voirdire.study.in_process import LocalGenerator
from voirdire.study.ledger import Generation
from voirdire.study.lock import open_design
from voirdire.study.schedule import Prompt, Schedule
from voirdire.study.scoring import reference_of, scores
from voirdire.study.setup import make_setup

STRETCH = 4


def sample(schedule: Schedule, count: int) -> list[Prompt]:
    registered = {prompt for arm in schedule.arms if arm.registered for prompt in arm.prompts}
    ordered = [
        prompt
        for job in schedule.jobs()
        for prompt in sorted(job.prompts.values(), key=lambda prompt: str(prompt.messages))
        if prompt in registered
    ]
    starts = Random(0).sample(range(0, len(ordered) - STRETCH, STRETCH), count // STRETCH)
    return [prompt for start in starts for prompt in ordered[start : start + STRETCH]]


def repeats(schedule: Schedule) -> dict[int, float]:
    """Planned prompts for each distinct one, by the number of shots."""
    planned = [(a.k, p.fingerprint) for a in schedule.arms if a.registered for p in a.prompts]
    all_of, distinct = Counter(k for k, _ in planned), Counter(k for k, _ in set(planned))
    return {k: all_of[k] / distinct[k] for k in all_of}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompts", type=int, default=16)
    parser.add_argument(
        "--one-thread", action="store_true", help="count CPU seconds on one thread, for a busy host"
    )
    arguments = parser.parse_args()

    clock = time.perf_counter
    if arguments.one_thread:
        torch.set_num_threads(1)
        clock = time.process_time
    design, _ = open_design(arguments.study)
    schedule = Schedule(design, make_setup(design))
    prompts, recurs = sample(schedule, arguments.prompts), repeats(schedule)
    settings = design.plan.generator.model_copy(update={"revision": None})
    plan = design.plan.model_copy(update={"generator": settings, "metrics": ("exact_match",)})
    generator = LocalGenerator(plan, arguments.model, arguments.study)
    network, tokenizer = generator.network(settings.dtype), load_tokenizer(generator.files)
    with torch.inference_mode():
        network(torch.ones(1, 64, dtype=torch.long, device=network.device))

    ours: dict[Prompt, Generation] = {}
    started = clock()
    generator.generate(prompts, None, ours.__setitem__)
    our_seconds = clock() - started
    print(f"{best_device()}, {len(prompts)} prompts; voirdire: {our_seconds:.1f} s", flush=True)

    plain_seconds = planned_seconds = 0.0
    same_text = same_scores = read = 0
    for prompt in prompts:
        started = clock()
        inputs = tokenizer.apply_chat_template(
            prompt.messages, add_generation_prompt=True, return_tensors="pt"
        ).to(network.device)
        output = network.generate(
            **inputs, do_sample=False, repetition_penalty=1, max_new_tokens=settings.max_new_tokens
        )
        length = inputs["input_ids"].shape[1]
        text = tokenizer.decode(output[0, length:], skip_special_tokens=True)
        plain_seconds += (seconds := clock() - started)
        planned_seconds += seconds * recurs[len(prompt.shots)]
        reference, read = reference_of(prompt.target, plan), read + length
        same_text += text == ours[prompt].prediction
        same_scores += scores(text, reference) == scores(ours[prompt].prediction, reference)

    written = sum(generation.tokens for generation in ours.values())
    print(f"tokens a prompt: {read / len(prompts):.0f} read, {written / len(prompts):.0f} written")
    print(f"one at a time: {plain_seconds:.1f} s; same text {same_text}, same scores {same_scores}")
    print(f"on the same prompts: {plain_seconds / our_seconds:.2f} times")
    print(f"over the planned prompts: {planned_seconds / our_seconds:.2f} times (target: 5 on CPU)")


if __name__ == "__main__":
    main()
