"""Adapters and in-process generation, on a tiny random network with a real tokenizer."""

import json
import math
import shutil

import pytest
import torch
from aiohttp import web
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from tests.support.local_models import tiny_network
from tests.support.server import FakeServer
from tests.support.studies import answering, edit_plan, invented_rows, ledger_rows, planned
from voirdire.api.study import dry_run_study, lock_study, read_study, run_study
from voirdire.errors import InputError, ModelError
from voirdire.study.adapters import Training
from voirdire.study.lock import open_design
from voirdire.study.plan import Lora
from voirdire.study.schedule import Schedule
from voirdire.study.setup import stored_setup
from voirdire.study.training import train

ROWS = [([1, 5 + n, 6, 7], [9, 10 + n, 2]) for n in range(6)]
SMALL = {
    "k": [1],
    "training_size": 4,
    "arms__random_shots": False,
    "generator__max_new_tokens": 6,
    "lora": {"rank": 2, "epochs": 1, "batch": 1, "learning_rate": 0.05},
}
CHATML = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """More threads only get in each other's way on a network this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def training(**changes):
    lora = Lora(**{"rank": 4, "batch": 4, "epochs": 3, "learning_rate": 0.01} | changes)
    steps = lora.epochs * math.ceil(len(ROWS) / lora.batch)
    return Training(identity="", half="a", seed=1, rows=6, rows_digest="", lora=lora, steps=steps)


def trained(folder, planned, network=None, **options):
    return train(network or tiny_network("qwen2"), ROWS, planned, folder, lambda _: None, **options)


def test_the_loss_covers_only_the_answer_and_falls(tmp_path):
    network = tiny_network("qwen2")
    expected = [
        network(torch.tensor([p + a]), labels=torch.tensor([[-100] * len(p) + a])).loss.item()
        for p, a in ROWS
    ]
    before = {name: weights.clone() for name, weights in network.state_dict().items()}
    result = trained(tmp_path, training(batch=6, epochs=8), network)
    assert result.losses[0] == pytest.approx(sum(expected) / 6)
    assert result.losses[-1] < 0.6 * result.losses[0]
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


def test_a_resumed_training_ends_with_the_same_weights(tmp_path):
    whole = trained(tmp_path / "whole", training())
    assert trained(tmp_path / "parts", training(), most_steps=3).weights is None
    steps = []
    resumed = train(tiny_network("qwen2"), ROWS, training(), tmp_path / "parts", steps.append)
    assert (len(steps), resumed.losses, resumed.weights) == (3, whole.losses, whole.weights)
    other_seed = training().model_copy(update={"seed": 2})
    assert trained(tmp_path / "other", other_seed).weights != whole.weights


def test_the_adapter_is_float32_on_a_bfloat16_base(tmp_path):
    trained(tmp_path, training(epochs=1), tiny_network("qwen2").bfloat16())
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert {tensor.dtype for tensor in weights.values()} == {torch.float32}
    assert len(weights) == 2 * 7 * 2  # layers, projections, A and B


def test_steps_that_are_not_finite_are_skipped_and_counted(tmp_path):
    network = tiny_network("qwen2")
    network.get_input_embeddings().weight.data[15] = torch.nan  # in the last row alone
    result = trained(tmp_path / "some", training(), network)
    assert result.skipped == 3
    weights = load_file(tmp_path / "some" / "adapter_model.safetensors")
    assert all(tensor.isfinite().all() for tensor in weights.values())
    with pytest.raises(ModelError, match="no step"):
        trained(tmp_path / "all", training(batch=6), network)
    with pytest.raises(InputError, match="has no c_attn"):
        trained(tmp_path / "none", training(modules=["c_attn"]))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from tokenizers import ByteLevelBPETokenizer

    folder, pieces = tmp_path_factory.mktemp("model"), ByteLevelBPETokenizer()
    texts = [json.dumps(row) for org in ("north", "south") for row in invented_rows(org)]
    specials = ["<|pad|>", "<|start|>", "<|end|>"]
    pieces.train_from_iterator(texts, 600, show_progress=False, special_tokens=specials)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<|end|>", chat_template=CHATML
    )
    tokenizer.save_pretrained(folder)
    network = tiny_network("llama", vocab_size=600, max_position_embeddings=1024)
    network.generation_config.repetition_penalty = 5.0  # which must have no effect
    network.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def done(tmp_path_factory, model):
    folder, north = tmp_path_factory.mktemp("done"), invented_rows("north")
    for row in north[:6]:
        row["comments"] = ["~^" * 150]
    changes = {"metrics": ["exact_match", "log_prob"], "thresholds__max_tokens": 300}
    lock_study(planned(folder, north, generator={"model": f"local/{model}"}, **SMALL | changes))
    run_study(folder, limit=1, progress=False)
    smoke = dry_run_study(folder).cost
    run_study(folder, progress=False)
    return folder, smoke


@pytest.fixture
def copy(done, tmp_path):
    return shutil.copytree(done[0], tmp_path / "copy")


def test_replies_and_log_probabilities_equal_plain_transformers(done, model):
    design, _ = open_design(done[0])
    schedule = Schedule(design, stored_setup(done[0], design))
    stored = {row["fingerprint"]: row for row in ledger_rows(done[0])}
    tokenizer = AutoTokenizer.from_pretrained(model)
    arms = [arm for arm in schedule.arms if arm.organization == "south"]
    assert any(arm.adapter for arm in arms)
    for arm in arms:
        network = AutoModelForCausalLM.from_pretrained(model)
        if arm.adapter:
            network = PeftModel.from_pretrained(network, done[0] / "adapters" / arm.adapter.name)
        prompt = arm.prompts[-1]
        asked = tokenizer.apply_chat_template(prompt.messages, add_generation_prompt=True).input_ids
        output = network.generate(
            torch.tensor([asked]), max_new_tokens=6, do_sample=False, repetition_penalty=1.0
        )
        answer = [*tokenizer.encode(prompt.target.after), tokenizer.eos_token_id]
        labels = torch.tensor([[-100] * len(asked) + answer])
        loss = network(torch.tensor([asked + answer]), labels=labels).loss.item()
        row = stored[prompt.fingerprint]
        assert row["prediction"] == tokenizer.decode(output[0, len(asked) :], True)
        assert row["log_prob"] == pytest.approx(-loss, abs=1e-4)


def test_the_reading_has_adapters_on_the_rows_of_their_pools(done):
    folder, smoke = done
    reading = read_study(folder)
    assert smoke.training.measured_hours > 0
    records = [json.loads(path.read_text()) for path in folder.glob("adapters/*/training.json")]
    sizes = reading.samples["north"].pool_sizes | reading.samples["south"].pool_sizes
    assert {record["half"]: record["rows"] for record in records} == sizes
    assert min(sizes.values()) < 4  # refused in tokens, though they would fit in characters
    assert sorted(record["seed"] for record in records) == [1] * 4 + [2] * 4
    retrieval, adapters = reading.readings[-2:]
    assert (adapters.metric, adapters.method) == ("log_prob", "adapters")
    ours, theirs = (one.contrasts["own - sibling"].value for one in (retrieval, adapters))
    assert theirs != 0
    assert retrieval.contrasts["retrieval - adapters"].value == pytest.approx(ours - theirs)
    assert reading.readings[0].all_tied
    assert reading.readings[0].interpretation is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": None}, "1 adapters aren't trained"),
        ({"weights": "retrained"}, "rows are missing"),
        ({"rows": 99}, "differs in rows"),
        ({"rows_digest": "other"}, "differs in rows_digest"),
        ({"seed": 9}, "differs in seed"),
        ({"half": "north-b-p9"}, "differs in half"),
        ({"lora": {"rank": 8}}, "differs in lora"),
        ({"identity": "another model"}, "differs in identity"),
    ],
)
def test_an_adapter_that_is_not_the_counterpart_is_refused(copy, change, message):
    path = min(copy.glob("adapters/*/training.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_study(copy)


def test_a_missing_adapter_is_refused_and_then_trained_again(copy, done):
    shutil.rmtree(min(copy.glob("adapters/*-*")))
    with pytest.raises(InputError, match="1 adapters aren't trained"):
        read_study(copy)
    assert run_study(copy, progress=False).generated == 0  # the same weights, so the rows stand
    assert read_study(copy).readings == read_study(done[0]).readings


def test_a_model_whose_files_changed_is_refused(tmp_path, model):
    own = shutil.copytree(model, tmp_path / "model")
    lock_study(planned(tmp_path, generator={"model": f"local/{own}"}, **SMALL))
    run_study(tmp_path, jobs=["shared-north"], limit=1, progress=False)
    (own / "chat_template.jinja").write_text(CHATML + "!")
    with pytest.raises(InputError, match="files have changed"):
        run_study(tmp_path, progress=False)


def test_a_prompt_past_the_window_is_a_failure_and_is_never_cut(tmp_path, model):
    lock_study(planned(tmp_path, generator={"model": f"local/{model}"}, **SMALL))
    edit_plan(tmp_path, generator__max_new_tokens=1000)
    lock_study(tmp_path, amend="longer replies")
    assert run_study(tmp_path, jobs=["shared-north"], limit=1, progress=False).failures == 3


class LoraServer(FakeServer):
    """Adds vLLM's listing of models and its loading of adapters."""

    loads = True

    def __enter__(self):
        self.adapters = {}
        return super().__enter__()

    async def _handle(self, request):
        if request.path == "/v1/models":
            return web.json_response({"data": [{"id": name} for name in self.adapters]})
        if request.path == "/v1/load_lora_adapter" and self.loads:
            body = await request.json()
            self.adapters[body["lora_name"]] = body["lora_path"]
            return web.Response(text="Success")
        return await super()._handle(request)


def test_served_adapters_that_know_their_half_give_the_joint_interpretation(tmp_path, model):
    rows = [*invented_rows("north"), *invented_rows("south")]
    with LoraServer() as server:
        generator = server.profile() | {"weights": f"local/{model}"}
        lock_study(planned(tmp_path, generator=generator, sesoi=0.3, **SMALL))
        halves = [half for o in open_design(tmp_path)[0].organizations for half in o.halves]

        def script(call):
            named = [h for h in halves if call.body["model"].startswith(f"adapter-{h.label}-")]
            known = named[0].side.projects if named else ()
            return answering(rows, lambda target, _: target["project"] in known)(call)

        server.script, server.loads = script, False
        with pytest.raises(ModelError, match="--lora-modules adapter-north-a-p1-"):
            run_study(tmp_path, progress=False)
        server.loads = True
        run_study(tmp_path, progress=False)
        assert all(
            load_file(f"{path}/adapter_model.safetensors") for path in server.adapters.values()
        )
    retrieval, adapters = read_study(tmp_path).readings[:2]
    assert (retrieval.reading, adapters.reading) == ("none", "carries")
    assert retrieval.interpretation == "The adapters hold something that retrieval misses."
    assert retrieval.contrasts["retrieval - adapters"].high == -1
