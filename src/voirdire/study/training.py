"""Trains one LoRA adapter with peft. A resumed training ends with the same weights."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from random import Random
from typing import Any

import peft
import torch
from transformers import get_cosine_schedule_with_warmup

from voirdire.errors import InputError, ModelError
from voirdire.files.storage import file_digest
from voirdire.models.local.loading import Network
from voirdire.study.adapters import Training
from voirdire.study.plan import Lora

CHECKPOINT_FILE = "checkpoint.pt"
WEIGHTS_FILE = "adapter_model.safetensors"
WORK_BETWEEN_SAVES = 20
"""Training goes on for this many times as long as the last checkpoint took to write."""

Supervised = tuple[list[int], list[int]]
"""The tokens of a prompt, and of its answer with the end token."""


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise ModelError(
            "the GPU ran out of memory. Finished work is kept; run the study on a larger one, or "
            "amend generator.dtype or thresholds.max_tokens"
        ) from None


@within_memory()
def train(
    network: Network,
    rows: Sequence[Supervised],
    planned: Training,
    folder: Path,
    on_step: Callable[[Training], None],
    most_steps: int | None = None,
) -> Training:
    """Go on from the checkpoint in `folder`, to the end or until `most_steps` are taken."""
    lora, checkpoint = planned.lora, folder / CHECKPOINT_FILE
    folder.mkdir(parents=True, exist_ok=True)
    with _trainable(network, lora, planned.seed) as model:
        weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        optimizer = torch.optim.AdamW(
            weights.values(), lr=lora.learning_rate, weight_decay=lora.weight_decay
        )
        schedule = get_cosine_schedule_with_warmup(
            optimizer, round(lora.warm_up * planned.steps), planned.steps
        )
        parts = {"optimizer": optimizer, "schedule": schedule}
        losses, seconds = _restore(checkpoint, model, parts)
        batches = _batches(len(rows), lora, planned.seed)[:most_steps]
        save_after = 0.0
        for step in range(len(losses), len(batches)):
            started = time.monotonic()
            torch.manual_seed(Random(f"dropout/{planned.seed}/{step}").getrandbits(63))
            losses.append(_step(model, [rows[i] for i in batches[step]], optimizer, lora))
            schedule.step()
            seconds += (now := time.monotonic()) - started
            if now >= save_after or step + 1 == len(batches):
                state = {name: part.state_dict() for name, part in parts.items()}
                state |= {"weights": {name: p.detach() for name, p in weights.items()}}
                _save(checkpoint, {**state, "losses": losses, "seconds": seconds})
                save_after = now + (1 + WORK_BETWEEN_SAVES) * (time.monotonic() - now)
            on_step(planned.model_copy(update={"losses": list(losses), "seconds": seconds}))
        result = planned.model_copy(update={"losses": losses, "seconds": seconds, "weights": None})
        if len(losses) < planned.steps:
            return result
        if result.skipped == planned.steps:
            raise ModelError(
                f"no step in the training of {planned.half} had a finite gradient; amend "
                "lora.base_dtype to float32, or lower lora.learning_rate"
            )
        model.save_pretrained(folder, save_embedding_layers=False)
    return result.model_copy(update={"weights": weights_digest(folder)})


def weights_digest(folder: Path) -> str | None:
    path = folder / WEIGHTS_FILE
    return file_digest(path) if path.exists() else None


@contextmanager
def adapted(network: Network, folder: Path) -> Iterator[Network]:
    """The network with a finished adapter, which it loses again afterwards."""
    model: Any = peft.PeftModel.from_pretrained(network, folder)
    try:
        yield model.eval()
    finally:
        model.unload()


@contextmanager
def _trainable(network: Network, lora: Lora, seed: int) -> Iterator[Network]:
    present = {name.rpartition(".")[2] for name, _ in network.named_modules()}
    if absent := [name for name in lora.modules if name not in present]:
        raise InputError(f"the model has no {', '.join(absent)}; amend lora.modules")
    config = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        bias="none",
        target_modules=list(lora.modules),
    )
    torch.manual_seed(seed)
    model: Any = peft.get_peft_model(network, config, autocast_adapter_dtype=True)
    try:
        yield model.train()
    finally:
        model.unload().eval()


def _save(checkpoint: Path, state: dict[str, Any]) -> None:
    torch.save(state, buffer := BytesIO())  # written by Python, so that a full disk is an OSError
    (draft := checkpoint.with_suffix(".draft")).write_bytes(buffer.getbuffer())
    draft.replace(checkpoint)


def _restore(
    checkpoint: Path, model: Network, parts: dict[str, Any]
) -> tuple[list[float | None], float]:
    if not checkpoint.exists():
        return [], 0.0
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception:  # the archive, pickle and tensor readers each have errors of their own
        raise InputError(f"{checkpoint} is damaged; delete it to train from the start") from None
    model.load_state_dict(state["weights"], strict=False)
    for name, part in parts.items():
        part.load_state_dict(state[name])
    return state["losses"], state["seconds"]


def _batches(rows: int, lora: Lora, seed: int) -> list[list[int]]:
    batches = []
    for epoch in range(lora.epochs):
        order = Random(f"order/{seed}/{epoch}").sample(range(rows), rows)
        batches += [order[start : start + lora.batch] for start in range(0, rows, lora.batch)]
    return batches


def _step(
    model: Network, batch: Sequence[Supervised], optimizer: torch.optim.Optimizer, lora: Lora
) -> float | None:
    """One update from a batch, a row at a time. None if it wasn't finite, and so wasn't made."""
    optimizer.zero_grad()
    total = 0.0
    for prompt, answer in batch:
        tokens = torch.tensor([prompt + answer], device=model.device)
        logits = model(input_ids=tokens[:, :-1], use_cache=False, logits_to_keep=len(answer)).logits
        loss: Any = torch.nn.functional.cross_entropy(logits[0].float(), tokens[0, len(prompt) :])
        (loss / len(batch)).backward()
        total += loss.item() / len(batch)
    norm = torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], lora.gradient_clip)
    if not (norm + total).isfinite():
        optimizer.zero_grad()  # with no gradients, the step below changes nothing
    optimizer.step()
    return total if (norm + total).isfinite() else None
