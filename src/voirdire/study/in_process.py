"""The generator in this process: tokens, greedy replies and the references' log-probabilities."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import torch

from voirdire.errors import InputError
from voirdire.models.local.decoder import Decoder, open_decoder
from voirdire.models.local.fingerprint import model_digest
from voirdire.models.local.generation import Task, generate
from voirdire.models.local.loading import (
    Network,
    context_window,
    load_network,
    load_tokenizer,
    stop_tokens,
)
from voirdire.models.local.location import is_classifier, locate
from voirdire.models.local.prompts import PromptEncoder
from voirdire.models.local.sampling import check_finite
from voirdire.models.protocol import Cause
from voirdire.study.corpus import Example
from voirdire.study.ledger import Generation, Record
from voirdire.study.plan import Plan
from voirdire.study.prompts import messages
from voirdire.study.schedule import Prompt
from voirdire.study.training import Supervised, adapted, within_memory

DRAFT_TOKENS = 8
SCORED_TOKENS_AT_ONCE = 4096


class _Encoded(NamedTuple):
    prompt: Prompt
    tokens: list[int]
    answer: list[int]
    """Empty unless it is to be scored."""
    length: int
    """The most positions that it can take."""


class LocalGenerator:
    """A model's files. The weights load when they are needed, at one precision at a time."""

    def __init__(self, plan: Plan, model: str, folder: Path) -> None:
        self._plan = plan
        self.files = locate(model.removeprefix("local/"), folder, plan.generator.revision)
        if is_classifier(self.files):
            raise InputError(f"{model} is a classifier, and a study needs a chat model")
        self.digest = model_digest(self.files)
        self._tokenizer = load_tokenizer(self.files)
        self._encoder = PromptEncoder(self._tokenizer)
        self._stops = stop_tokens(self.files, self._tokenizer)
        self._loaded: dict[str, Network] = {}

    def supervised(self, example: Example) -> Supervised:
        return self._encoder.chat(messages(example)), self._answer(example)

    def count_tokens(self, example: Example) -> int:
        return sum(map(len, self.supervised(example)))

    def network(self, dtype: str) -> Network:
        if dtype not in self._loaded:
            self._loaded.clear()
            gc.collect()
            self._loaded[dtype] = load_network(self.files, dtype)
        return self._loaded[dtype]

    @within_memory()
    def generate(self, prompts: Sequence[Prompt], adapter: Path | None, record: Record) -> None:
        """Answer the prompts, recording each as it ends."""
        base = self.network(self._plan.generator.dtype)
        window = context_window(base, self._tokenizer)
        fitting = []
        for encoded in map(self._encode, prompts):
            if encoded.length <= window:
                fitting.append(encoded)
            else:
                record(encoded.prompt, Generation("", failure=Cause.CONTEXT))
        torch.cuda.empty_cache()  # the decoder sizes itself by the free memory
        with adapted(base, adapter) if adapter else nullcontext(base) as network:
            decoder = open_decoder(network)
            for group in _groups(fitting, decoder):
                self._answer_group(group, decoder, record)

    def _answer(self, example: Example) -> list[int]:
        return [*self._encoder.text(example.after), self._tokenizer.eos_token_id]

    def _encode(self, prompt: Prompt) -> _Encoded:
        tokens = self._encoder.chat(prompt.messages)
        answer = self._answer(prompt.target) if "log_prob" in self._plan.metrics else []
        room = max(len(answer), self._plan.generator.max_new_tokens)
        return _Encoded(prompt, tokens, answer, len(tokens) + room)

    def _answer_group(self, group: list[_Encoded], decoder: Decoder, record: Record) -> None:
        log_probs = _mean_log_probs(group, decoder) if group[0].answer else None
        tasks = [Task(encoded.tokens, self._plan.generator.max_new_tokens) for encoded in group]
        for index, completion in generate(decoder, tasks, self._stops, draft=DRAFT_TOKENS):
            text = self._tokenizer.decode(
                completion.tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            generation = Generation(
                text,
                tokens=len(completion.tokens),
                cut_off=not completion.finished,
                log_prob=log_probs[index] if log_probs else None,
            )
            record(group[index].prompt, generation)


def _groups(prompts: list[_Encoded], decoder: Decoder) -> Iterator[list[_Encoded]]:
    """Prompts that can have as many rows at once, those that open with the same shots together.

    Scored ones come a batch at a time, so that their replies start from what scoring computed.
    """

    def rows_for(encoded: _Encoded) -> int:
        return decoder.rows(2 ** encoded.length.bit_length())

    for rows, alike in groupby(sorted(prompts, key=lambda p: (rows_for(p), p.tokens)), rows_for):
        group: list[_Encoded] = []
        scored = 0
        for encoded in alike:
            group.append(encoded)
            scored += len(encoded.answer)
            if scored and (len(group) == rows or scored >= SCORED_TOKENS_AT_ONCE):
                yield group
                group, scored = [], 0
        if group:
            yield group


def _mean_log_probs(group: list[_Encoded], decoder: Decoder) -> list[float]:
    counts = [len(encoded.answer) for encoded in group]
    logits = decoder.logits([[*encoded.tokens, *encoded.answer[:-1]] for encoded in group], counts)
    means = []
    for encoded, rows in zip(group, torch.split(logits, counts), strict=True):
        loss = torch.nn.functional.cross_entropy(rows, rows.new_tensor(encoded.answer).long())
        check_finite(loss)
        means.append(-loss.item())
    return means
