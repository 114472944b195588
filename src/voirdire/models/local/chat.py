"""Answers requests with a chat model: a ranked label, JSON held to a schema, or free text."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import torch

from voirdire.models.local.decoder import open_decoder
from voirdire.models.local.generation import Task, generate
from voirdire.models.local.grammar import Grammars
from voirdire.models.local.labels import Question, log_probabilities
from voirdire.models.local.loading import context_window, load_network, load_tokenizer, stop_tokens
from voirdire.models.local.options import LocalOptions
from voirdire.models.local.prompts import PromptEncoder
from voirdire.models.local.replies import overlong, verdict
from voirdire.models.local.sampling import Sampler
from voirdire.models.protocol import Cause, Reply, Request

DRAFT_TOKENS = 8


class ChatModel:
    """A loaded chat model. One thread at a time may use it."""

    def __init__(self, folder: Path, dtype: str) -> None:
        self._tokenizer = load_tokenizer(folder)
        self._encoder = PromptEncoder(self._tokenizer)
        self._network = load_network(folder, dtype)
        self._decoder = open_decoder(self._network)
        self._stops = stop_tokens(folder, self._tokenizer)
        self.window = context_window(self._network, self._tokenizer)

    @cached_property
    def _grammars(self) -> Grammars:
        size = self._network.config.get_text_config().vocab_size
        return Grammars(self._tokenizer, size, self._stops)

    def answer(
        self, requests: Sequence[Request], options: LocalOptions, window: int
    ) -> list[Reply]:
        to_rank = {at: request for at, request in enumerate(requests) if request.choices}
        to_write = {at: request for at, request in enumerate(requests) if not request.choices}
        replies = dict(self._rank(to_rank, options, window))
        replies.update(self._write(to_write, options, window))
        return [replies[at] for at in range(len(requests))]

    def _rank(
        self, requests: dict[int, Request], options: LocalOptions, window: int
    ) -> Iterator[tuple[int, Reply]]:
        questions = {}
        for at, request in requests.items():
            openings = list(_openings(request))
            question = Question.between(self._encoder.chat_with_replies(request.messages, openings))
            if question.length > window:
                yield at, overlong(question.length, window)
            else:
                questions[at] = question
        scored = log_probabilities(self._decoder, list(questions.values()))
        for (at, question), scores in zip(questions.items(), scored, strict=True):
            request = requests[at]
            owners = torch.tensor(list(_openings(request).values()))
            shares = scores.new_zeros(len(request.choices)).index_add(0, owners, scores.softmax(0))
            chosen = Sampler(options, question.prompt, request.run).pick(shares.log(), [])
            text = verdict(request.choices[chosen], request.choices, shares.tolist())
            yield at, Reply(text, None, len(question.prompt), len(question.endings[chosen]))

    def _write(
        self, requests: dict[int, Request], options: LocalOptions, window: int
    ) -> Iterator[tuple[int, Reply]]:
        places, tasks = [], []
        for at, request in requests.items():
            prompt = self._encoder.chat(request.messages)
            if len(prompt) >= window:
                yield at, overlong(len(prompt) + 1, window)
                continue
            sampler = Sampler(options, prompt, request.run)
            matcher = None if request.schema is None else self._grammars.matcher(request.schema)
            places.append(at)
            tasks.append(
                Task(prompt, min(options.max_tokens, window - len(prompt)), sampler, matcher)
            )
        for index, completion in generate(self._decoder, tasks, self._stops, draft=DRAFT_TOKENS):
            text = self._tokenizer.decode(completion.tokens, clean_up_tokenization_spaces=False)
            failure = None if completion.finished else Cause.TRUNCATED
            yield (
                places[index],
                Reply(text, failure, len(tasks[index].prompt), len(completion.tokens)),
            )


def _openings(request: Request) -> dict[str, int]:
    """The ways in which a reply may start, each with the number of the label that it means."""
    labels = list(enumerate(request.choices))
    if "label" in (request.schema or {}).get("properties", ()):
        as_json = {json.dumps({"label": label}, ensure_ascii=False): at for at, label in labels}
        return {text.removesuffix('"}'): at for text, at in as_json.items()}
    openings = {label: at for at, label in labels}
    for at, label in labels:  # asked for `yes`, a model mostly writes `Yes`
        openings.setdefault(label[:1].upper() + label[1:], at)
    return openings
