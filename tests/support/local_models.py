"""Real models for the tests, and tiny random ones where only the arithmetic matters."""

from contextlib import asynccontextmanager
from pathlib import Path

from voirdire.models.routes import build_model
from voirdire.models.settings import ModelSettings

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
NLI = "cross-encoder/nli-deberta-v3-small"


def user(text):
    return [{"role": "user", "content": text}]


def local(name, pack=Path(), options=None, **settings):
    return build_model(
        ModelSettings(model=f"local/{name}", options=options or {}, **settings), pack
    )


@asynccontextmanager
async def opened(name, pack=Path(), options=None, **settings):
    model = local(name, pack, options, **settings)
    try:
        await model.open()
        yield model
    finally:
        await model.close()


async def ask(name, requests, options=None, **settings):
    async with opened(name, options=options, **settings) as model:
        return await model.complete(requests)


def tiny_network(model_type, **changes):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    sizes = {
        "vocab_size": 64,
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 8,
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "initializer_range": 0.2,
    }
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **sizes | changes)
    return AutoModelForCausalLM.from_config(config).eval()
