"""From text to tokens. Only a template makes control tokens: a user's text never does."""

import re
import uuid
from collections.abc import Sequence
from datetime import date
from typing import Any

from jinja2 import TemplateError

from voirdire.errors import ModelError
from voirdire.models.local.loading import Tokenizer
from voirdire.models.protocol import Message

# Some templates write today's date into the prompt, which would change the judge overnight.
TEMPLATE_DATE = date(2025, 1, 1)

_TAG = re.compile(r"<.+>|\[.+\]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class PromptEncoder:
    """Tokenises as transformers does, except that control strings in text are spelt out."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ModelError(f"{tokenizer.name_or_path} needs a tokenizer.json")
        self._tokenizer = tokenizer
        self._controls = {
            token_id
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special or _TAG.fullmatch(token.content)
        }
        self._marker = uuid.uuid4().hex

    def text(self, text: str) -> list[int]:
        """The tokens of plain text, with nothing added."""
        tokens, controls = self._encode(text)
        return _replaced(tokens, {at: self._spell(text[span]) for at, span in controls.items()})

    def chat(self, messages: Sequence[Message]) -> list[int]:
        """A conversation, up to where the assistant's reply starts."""
        return self.chat_with_replies(messages, [""])[0]

    def chat_with_replies(
        self, messages: Sequence[Message], replies: Sequence[str]
    ) -> list[list[int]]:
        """The conversation followed by the start of each reply, tokenised across the join."""
        hidden: list[str] = []
        prompt = self._render(
            [{**turn, "content": self._hide(turn["content"], hidden)} for turn in messages]
        )
        return [self._reveal(prompt + self._hide(reply, hidden), hidden) for reply in replies]

    def classifier_input(self, first: str, second: str | None) -> dict[str, list[int]]:
        """A classifier's `input_ids`, and its `token_type_ids` if it takes them."""
        texts = [first] if second is None else [first, second]
        # As a batch of one: a lone pair whose second text is empty would lose its separator.
        encoded = self._call(*([_valid(text)] for text in texts), add_special_tokens=True)
        spelt = {
            at: self._spell(texts[side][slice(*span)])
            for at, (token, span, side) in enumerate(
                zip(
                    encoded.input_ids[0],
                    encoded.offset_mapping[0],
                    encoded.sequence_ids(0),
                    strict=True,
                )
            )
            if side is not None and self._is_control(token, texts[side][slice(*span)])
        }
        inputs = {"input_ids": _replaced(encoded.input_ids[0], spelt)}
        if "token_type_ids" in encoded:
            types = encoded.token_type_ids[0]
            repeated = {at: [types[at]] * len(tokens) for at, tokens in spelt.items()}
            inputs["token_type_ids"] = _replaced(types, repeated)
        return inputs

    def _render(self, messages: list[dict[str, Any]]) -> str:
        name = self._tokenizer.name_or_path
        if not self._tokenizer.chat_template:
            raise ModelError(f"{name} has no chat template; use the model's instruct version")
        try:
            return str(
                self._tokenizer.apply_chat_template(
                    messages,
                    tokenize=False,
                    add_generation_prompt=True,
                    enable_thinking=False,
                    strftime_now=TEMPLATE_DATE.strftime,
                )
            )
        except (TemplateError, ValueError) as error:
            raise ModelError(f"the chat template of {name} rejects the prompt: {error}") from None

    def _hide(self, text: str, hidden: list[str]) -> str:
        """The text with each control string moved to `hidden`, and its number left in place."""
        pieces, done = [], 0
        for span in self._encode(text)[1].values():
            pieces += [text[done : span.start], str(len(hidden))]
            hidden.append(text[span])
            done = span.stop
        return self._marker.join([*pieces, text[done:]])

    def _reveal(self, marked: str, hidden: list[str]) -> list[int]:
        pieces = marked.split(self._marker)
        pieces[1::2] = [hidden[int(number)] for number in pieces[1::2]]
        text = "".join(pieces)
        from_user = b"".join(bytes([index % 2]) * len(piece) for index, piece in enumerate(pieces))
        tokens, controls = self._encode(text)
        spelt = {
            at: self._spell(text[span])
            for at, span in controls.items()
            if from_user[span.stop - len(text[span].lstrip())]
        }
        return _replaced(tokens, spelt)

    def _encode(self, text: str) -> tuple[list[int], dict[int, slice]]:
        """The tokens, and for each control token among them its place in the text."""
        encoded = self._call(_valid(text), add_special_tokens=False)
        tokens, spans = encoded.input_ids, encoded.offset_mapping
        return tokens, {
            at: slice(*spans[at])
            for at, token in enumerate(tokens)
            if token in self._controls and self._is_control(token, text[slice(*spans[at])])
        }

    def _is_control(self, token: int, source: str) -> bool:
        if token == self._tokenizer.unk_token_id:  # it also stands, rightly, for unknown characters
            return bool(source.strip().casefold() == self._tokenizer.unk_token.casefold())
        return token in self._controls and len(source.strip()) > 1

    def _spell(self, control: str) -> list[int]:
        # `split_special_tokens` isn't enough: some vocabularies hold these as ordinary pieces too.
        cut = len(control) - len(control.lstrip()) + 1
        return self.text(control[:cut]) + self.text(control[cut:])

    def _call(self, *texts: str | list[str], add_special_tokens: bool) -> Any:
        return self._tokenizer(
            *texts,
            add_special_tokens=add_special_tokens,
            return_offsets_mapping=True,
            truncation=False,
            verbose=False,
        )


def _valid(text: str) -> str:
    """JSON can carry half a surrogate pair, which no tokenizer takes."""
    return _SURROGATE.sub("\ufffd", text)


def _replaced(tokens: list[int], replacements: dict[int, list[int]]) -> list[int]:
    if not replacements:
        return tokens
    return [new for at, token in enumerate(tokens) for new in replacements.get(at, (token,))]
