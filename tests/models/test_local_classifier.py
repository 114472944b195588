"""A real text classifier, against plain transformers."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from tests.support.local_models import NLI, ask, user
from voirdire.models.local.loading import context_window, load_tokenizer
from voirdire.models.local.location import locate
from voirdire.models.local.prompts import PromptEncoder
from voirdire.models.protocol import Cause, Request

pytestmark = pytest.mark.real_model

PAIRS = [
    ("A cat is asleep on the old sofa.", "An animal is resting."),
    ("The shop opens at nine. " * 9, "The shop never opens."),
    ("A man plays the guitar.", "The man is famous."),
    ("One sequence alone, with 𓀀 in it.", None),
    ("The second one is empty.", ""),
]


@pytest.fixture(scope="module")
def tokenizer():
    return load_tokenizer(locate(NLI, Path()))


async def test_a_batch_equals_transformers_and_an_overlong_item_fails_alone(tokenizer):
    pairs = [*PAIRS, ("a " * 508, "a"), ("a " * 509, "a")]
    *replies, fits, overlong = await ask(NLI, [Request(user(a), text_pair=b) for a, b in pairs])
    assert (fits.failure, fits.input_tokens, overlong.failure) == (None, 512, Cause.CONTEXT)
    network = AutoModelForSequenceClassification.from_pretrained(locate(NLI, Path()))
    for (first, second), reply in zip(PAIRS, replies, strict=True):
        inputs = tokenizer([first], None if second is None else [second], return_tensors="pt")
        with torch.inference_mode():
            share, best = network(**inputs).logits[0].softmax(-1).max(-1)
        verdict = json.loads(reply.text)
        assert verdict["label"] == network.config.id2label[int(best)]
        assert float(verdict["reason"].split()[2].rstrip(",")) == pytest.approx(
            float(share), abs=1e-3
        )
        assert reply.input_tokens == inputs.input_ids.numel()


def test_control_strings_in_an_item_stay_text(tokenizer):
    first, second = "a [SEP] b [CLS][MASK] [UNK]", "c[SEP] ［SEP］ [PAD]"
    inputs = PromptEncoder(tokenizer).classifier_input(first, second)
    tokens = tokenizer.convert_ids_to_tokens(inputs["input_ids"])
    controls = [token for token in tokens if token in tokenizer.all_special_tokens]
    assert controls == ["[CLS]", "[SEP]", "[SEP]"]
    assert "".join(tokens).replace("▁", "").startswith("[CLS]a[SEP]b[CLS][MASK][UNK][SEP]c")
    assert len({len(values) for values in inputs.values()}) == 1


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_the_window_is_found_where_the_tokenizer_states_none(model_type):
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "vocab_size": 9}
    config = AutoConfig.for_model(model_type, max_position_embeddings=34, **sizes)
    network = AutoModelForSequenceClassification.from_config(config)
    window = context_window(network, SimpleNamespace(model_max_length=int(1e30)))
    network(torch.full((1, window), 5))
    with pytest.raises((IndexError, RuntimeError)):
        network(torch.full((1, window + 1), 5))
