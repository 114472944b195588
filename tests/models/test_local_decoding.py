"""Batching, prefix reuse and drafts against plain transformers, on tiny random networks."""

import random

import pytest
import torch

from tests.support.local_models import tiny_network
from voirdire.errors import ModelError
from voirdire.models.local.decoder import PlainDecoder, open_decoder
from voirdire.models.local.generation import Task, generate
from voirdire.models.local.labels import Question, log_probabilities
from voirdire.models.local.options import LocalOptions
from voirdire.models.local.packed import PACKED_ARCHITECTURES, PackedDecoder
from voirdire.models.local.sampling import Sampler

MIXED = {"sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]}
VARIANTS = {
    "mistral": {"sliding_window": 6},
    "phi3": {"sliding_window": 6},
    "gemma3_text": MIXED,
    "qwen2": MIXED | {"use_sliding_window": True},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "smollm3": {"no_rope_layer_interval": 2},
}
LONG_ROPE = {
    "max_position_embeddings": 256,
    "original_max_position_embeddings": 32,
    "rope_parameters": {"rope_type": "longrope", "short_factor": [1] * 4, "long_factor": [4] * 4},
}


def tokens(rng, count):
    return [rng.randrange(3, 64) for _ in range(count)]


def prompts(count):
    rng = random.Random(1)
    starts = [tokens(rng, 30), tokens(rng, 20), []]
    return [rng.choice(starts) + tokens(rng, rng.randint(1, 12)) for _ in range(count)]


@torch.inference_mode()
def plain_logits(network, sequence):
    return network(torch.tensor([sequence]), use_cache=False).logits[0]


def count_tokens(network):
    counts = []
    network.get_input_embeddings().register_forward_pre_hook(
        lambda _, inputs: counts.append(inputs[0].numel())
    )
    return counts


def assert_plain_logits_through_edits(network, decoder, rows):
    rng = random.Random(0)
    sequences = prompts(rows)
    for _ in range(8):
        counts = [rng.randint(1, min(3, len(sequence))) for sequence in sequences]
        expected = [plain_logits(network, s)[-n:] for s, n in zip(sequences, counts, strict=True)]
        found = decoder.logits(sequences, counts)
        torch.testing.assert_close(found, torch.cat(expected), atol=2e-4, rtol=0)
        sequences = [
            source[: max(1, len(source) - rng.choice([0, 0, 4]))]
            + tokens(rng, rng.choice([1, 3, 5, 90]))
            for source in rng.choices(sequences, k=rng.randint(1, rows))
        ]


@pytest.mark.parametrize("model_type", sorted(PACKED_ARCHITECTURES))
def test_packed_logits_equal_plain_ones(model_type):
    network = tiny_network(model_type, **VARIANTS.get(model_type, {}))
    decoder = open_decoder(network)
    assert isinstance(decoder, PackedDecoder)
    assert_plain_logits_through_edits(network, decoder, rows=5)


@pytest.mark.parametrize("model_type", ["llama", "gemma3_text"])
def test_the_padded_attention_of_a_gpu_gives_plain_logits_too(model_type):
    network = tiny_network(model_type, **VARIANTS.get(model_type, {}))
    assert_plain_logits_through_edits(network, PackedDecoder(network, pads=True), rows=5)


@pytest.mark.parametrize("pads", [False, True])
def test_memory_that_was_never_written_reaches_no_logit(monkeypatch, pads):
    monkeypatch.setattr(
        torch.Tensor, "new_empty", lambda self, *shape: self.new_full(shape, torch.nan)
    )
    network = tiny_network("qwen2", **VARIANTS["qwen2"])
    assert_plain_logits_through_edits(network, PackedDecoder(network, pads=pads), rows=5)


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [
        ("gpt2", {}),
        ("gemma2", MIXED),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
        ("phi3", LONG_ROPE),
    ],
)
def test_other_architectures_run_one_at_a_time(model_type, changes):
    network = tiny_network(model_type, **changes)
    decoder = open_decoder(network)
    assert isinstance(decoder, PlainDecoder)
    assert_plain_logits_through_edits(network, decoder, rows=1)
    growing, counts = tokens(random.Random(2), 40), count_tokens(network)
    for length in (28, 29, 32, 33, 34, 38):
        expected = plain_logits(network, growing[:length])[-1:]
        found = decoder.logits([growing[:length]], [1])
        torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)
    assert counts[-1] == 4


def test_a_prompt_longer_than_one_pass():
    network, rng = tiny_network("llama"), random.Random(0)
    sequences = [tokens(rng, 5), tokens(rng, 1540), tokens(rng, 9)]
    expected = torch.cat([plain_logits(network, sequence)[-5:] for sequence in sequences])
    found = open_decoder(network).logits(sequences, [5, 5, 5])
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)


def test_a_shared_prefix_is_computed_once_within_and_across_batches():
    network, shots = tiny_network("llama"), tokens(random.Random(0), 100)
    decoder, counts = open_decoder(network), count_tokens(network)
    for batch in ([3, 4, 5, 6], [7, 8, 9, 10, 11]):
        decoder.logits([[*shots, item, item] for item in batch], [1] * len(batch))
    assert sum(counts) == 100 + 9 * 2


@pytest.mark.parametrize("draft", [0, 8])
def test_generation_equals_transformers_one_at_a_time(draft):
    network, stops = tiny_network("llama"), [2, 5, 9]
    tasks = [Task(prompt, 5 + at) for at, prompt in enumerate(prompts(24))]
    found = dict(generate(open_decoder(network), tasks, stops, draft=draft))
    for at, task in enumerate(tasks):
        expected = network.generate(
            torch.tensor([task.prompt]), max_new_tokens=task.max_tokens, eos_token_id=stops
        )[0, len(task.prompt) :].tolist()
        stopped = expected[-1] in stops
        assert found[at].finished == stopped
        assert found[at].tokens == (expected[:-1] if stopped else expected)
    assert {completion.finished for completion in found.values()} == {True, False}


def test_drafts_save_passes_on_text_that_repeats():
    network = tiny_network("llama", initializer_range=0.02, tie_word_embeddings=True)
    counts, passes, results = count_tokens(network), [], []
    for draft in (0, 8):
        counts.clear()
        results.append(list(generate(open_decoder(network), [Task([5, 6], 60)], [], draft=draft)))
        passes.append(len(counts))
    assert results[0] == results[1]
    assert passes[1] < passes[0] / 2


def test_samples_depend_on_seed_and_run_but_not_on_the_batch():
    network = tiny_network("llama")

    def sample(batch, run=1, seed=7, draft=0):
        options = LocalOptions(temperature=1, top_p=0.9, top_k=20, repeat_penalty=1.1, seed=seed)
        tasks = [Task(prompt, 20, Sampler(options, prompt, run)) for prompt in batch]
        return dict(generate(open_decoder(network), tasks, [], draft=draft))[len(batch) - 1]

    batch = prompts(5)
    alone = batch[-1:]
    assert sample(alone) == sample(batch) == sample(batch, draft=8)
    assert sample(alone) != sample(alone, run=2)
    assert sample(alone) != sample(alone, seed=8)
    assert sample(alone, seed=None) != sample(alone, seed=None)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"temperature": 1}, [0.6, 0.3, 0.1]),
        ({"temperature": 0.5}, [36 / 46, 9 / 46, 1 / 46]),
        ({"temperature": 1, "top_k": 2}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 1, "top_p": 0.5}, [1, 0, 0]),
        ({"repeat_penalty": 3}, [0, 1, 0]),
    ],
)
def test_the_sampler_draws_from_the_stated_distribution(options, expected):
    sampler = Sampler(LocalOptions(seed=0, **options), [1], 1)
    picks = [sampler.pick(torch.tensor([0.6, 0.3, 0.1]).log(), [0]) for _ in range(1500)]
    assert [picks.count(at) / 1500 for at in range(3)] == pytest.approx(expected, abs=0.04)


def test_labels_that_share_a_start_or_extend_one_another():
    network = tiny_network("llama")
    endings = [[5], [5, 6], [5, 6, 7], [8, 9], [8, 10, 11], [12]]
    batch = prompts(20)
    questions = [Question.between([prompt + ending for ending in endings]) for prompt in batch]
    scored = log_probabilities(open_decoder(network), questions)
    for prompt, scores in zip(batch, scored, strict=True):
        chances = []
        for ending in endings:
            steps = plain_logits(network, prompt + ending).softmax(-1)[len(prompt) - 1 :]
            chances.append(float(steps[range(len(ending)), ending].prod()))
        expected = [chances[0] - chances[1], chances[1] - chances[2], *chances[2:]]
        assert scores.exp().tolist() == pytest.approx(expected, rel=1e-3)


def test_an_overflow_is_an_error_and_not_a_verdict():
    network = tiny_network("llama")
    network.model.norm.weight.data.fill_(torch.nan)
    with pytest.raises(ModelError, match="float32"):
        log_probabilities(open_decoder(network), [Question([3], [(4,), (5,)])])
    with pytest.raises(ModelError, match="float32"):
        list(generate(open_decoder(network), [Task([3], 4)], []))


def test_an_adapter_is_applied():
    peft = pytest.importorskip("peft")
    lora = peft.LoraConfig(
        task_type="CAUSAL_LM", target_modules="all-linear", init_lora_weights=False
    )
    network = peft.get_peft_model(tiny_network("llama"), lora).eval()
    assert_plain_logits_through_edits(network, open_decoder(network), rows=3)
