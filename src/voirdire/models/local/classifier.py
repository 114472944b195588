"""Answers requests with a text classifier."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from voirdire.errors import ModelError
from voirdire.models.local.loading import context_window, load_network, load_tokenizer
from voirdire.models.local.options import LocalOptions
from voirdire.models.local.prompts import PromptEncoder
from voirdire.models.local.replies import overlong, verdict
from voirdire.models.local.sampling import check_finite
from voirdire.models.protocol import Cause, Reply, Request

MOST_PADDING = 0.15
"""The share of a pass that may be padding."""


class Classifier:
    """A loaded classifier. One thread at a time may use it."""

    def __init__(self, folder: Path, dtype: str) -> None:
        tokenizer = load_tokenizer(folder)
        self._encoder = PromptEncoder(tokenizer)
        self._network = load_network(folder, dtype)
        config = self._network.config
        if config.num_labels < 2 or config.problem_type not in (
            None,
            "single_label_classification",
        ):
            raise ModelError(
                f"{folder} gives scores rather than one label of several; "
                "wrap it in a python: judge that turns them into a verdict"
            )
        self._labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self._padding = getattr(config, "pad_token_id", None)
        self._pass_tokens = 1024 if self._network.device.type == "cpu" else 16384
        # XLNet reads its verdict off the last position, which padding would take.
        if self._padding is None or getattr(config, "summary_type", None) == "last":
            self._pass_tokens = 0
        self.window = context_window(self._network, tokenizer)

    def answer(
        self, requests: Sequence[Request], options: LocalOptions, window: int
    ) -> list[Reply]:
        inputs = [
            self._encoder.classifier_input(request.messages[-1]["content"], request.text_pair)
            for request in requests
        ]
        lengths = {at: len(tokens["input_ids"]) for at, tokens in enumerate(inputs)}
        replies = {at: overlong(size, window) for at, size in lengths.items() if size > window}
        empty = Reply("there is no text to classify", Cause.UNREADABLE)
        replies |= {at: empty for at, size in lengths.items() if not size}
        for group in self._groups({at: lengths[at] for at in lengths if at not in replies}):
            for at, shares in zip(group, self._classify([inputs[at] for at in group]), strict=True):
                text = verdict(self._labels[int(shares.argmax())], self._labels, shares.tolist())
                replies[at] = Reply(text, input_tokens=lengths[at])
        return [replies[at] for at in range(len(requests))]

    def _groups(self, lengths: dict[int, int]) -> Iterator[list[int]]:
        group: list[int] = []
        for at in sorted(lengths, key=lengths.__getitem__):
            padded = lengths[at] * (len(group) + 1)
            real = lengths[at] + sum(lengths[other] for other in group)
            if group and (padded > self._pass_tokens or real < padded * (1 - MOST_PADDING)):
                yield group
                group = []
            group.append(at)
        if group:
            yield group

    @torch.inference_mode()
    def _classify(self, inputs: list[dict[str, list[int]]]) -> torch.Tensor:
        rows = [{**tokens, "attention_mask": [1] * len(tokens["input_ids"])} for tokens in inputs]
        batch = {
            name: torch.nn.utils.rnn.pad_sequence(
                [torch.tensor(row[name]) for row in rows],
                batch_first=True,
                padding_value=(self._padding or 0) if name == "input_ids" else 0,
            ).to(self._network.device)
            for name in rows[0]
        }
        logits: torch.Tensor = self._network(**batch).logits.float().cpu()
        check_finite(logits)
        return logits.softmax(-1)
