"""Finding a model, naming it by its digest, and refusing what can't be run."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.local_models import local, opened, user
from voirdire.errors import InputError, ModelError
from voirdire.models.local import fingerprint
from voirdire.models.local.location import locate, stored_folder
from voirdire.models.protocol import Request

FILES = {
    "config.json": '{"architectures": ["LlamaForCausalLM"]}',
    "tokenizer.json": "{}",
    "tokenizer_config.json": "{}",
    "chat_template.jinja": "{{ messages }}",
    "model.safetensors": "weights",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "pack" / "judge"
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", FILES)
def test_the_digest_covers_each_file(folder, name):
    before = local(folder).stored_digest()
    (folder / name).write_text(FILES[name] + " ")
    assert local(folder).stored_digest() not in (before, None)


def test_the_digest_ignores_the_place_and_other_files(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "README.md").write_text("notes")
    assert local("judge", folder.parent).stored_digest() == local(copy).stored_digest() is not None


def test_a_large_file_is_hashed_once_and_again_when_it_changes(folder, monkeypatch):
    weights = folder / "model.safetensors"
    weights.write_bytes(bytes(fingerprint.REMEMBERED_FROM_BYTES))
    hashed, sha256 = [], fingerprint.file_digest
    monkeypatch.setattr(
        fingerprint, "file_digest", lambda path: hashed.append(path) or sha256(path)
    )
    before, stat = local(folder).stored_digest(), weights.stat()
    assert local(folder).stored_digest() == before
    assert hashed.count(weights) == 1
    weights.write_bytes(b"x" * fingerprint.REMEMBERED_FROM_BYTES)
    os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert local(folder).stored_digest() != before


async def test_every_shard_is_needed_and_hashed(folder):
    (folder / "model.safetensors").rename(folder / "one.safetensors")
    index = {"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert local(folder).stored_digest() is None
    with pytest.raises(ModelError, match=r"lacks two\.safetensors"):
        await local(folder).open()
    digests = set()
    for text in "ab":
        (folder / "two.safetensors").write_text(text)
        digests.add(await local(folder).open())
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("model.safetensors", "pytorch_model.bin", "convert the model to safetensors"),
        ("config.json", "other.json", "no config.json"),
        ("tokenizer.json", "other.json", "no tokenizer"),
        ("tokenizer_config.json", "adapter_config.json", "merge it"),
        ("chat_template.jinja", "config.json", "not a JSON object"),
    ],
)
async def test_an_unusable_folder_is_refused_on_opening(folder, old, new, message):
    (folder / old).replace(folder / new)
    with pytest.raises(ModelError, match=message):
        await local(folder).open()


async def test_a_missing_folder(tmp_path):
    assert local("./judge", tmp_path).stored_digest() is None
    with pytest.raises(ModelError, match="there is no folder"):
        await local("./judge", tmp_path).open()


def test_a_model_that_the_hub_lacks_or_that_is_not_cached(tmp_path):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    code = (
        "from pathlib import Path; from voirdire.models.local.location import locate\n"
        "try: locate('nobody/nothing', Path())\n"
        "except Exception as error: print(repr(error))"
    )
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        place = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        online = run_python(code, HF_HUB_OFFLINE="0", **place).stdout
        offline = run_python(code, HF_HUB_OFFLINE="1", **place).stdout
        hub.shutdown()
    assert online.startswith("ModelError") and "Check the spelling" in online
    assert offline.startswith("ModelError") and "downloading it failed" in offline


def test_opening_a_model_imports_no_torch(folder):
    code = (
        "import asyncio, sys; from pathlib import Path\n"
        "from voirdire.models.routes import build_model, ModelSettings\n"
        f"model = build_model(ModelSettings(model={f'local/{folder}'!r}), Path())\n"
        "assert asyncio.run(model.open()) == model.stored_digest()\n"
        "print({'torch', 'transformers', 'llguidance'} & set(sys.modules))"
    )
    assert run_python(code).stdout == "set()\n"


def test_defaults_are_part_of_the_identity():
    options = local("a/b").effective_options()
    assert (options["dtype"], options["temperature"]) == ("float32", 0)
    spelt_out = local("a/b", options={"temperature": 0}).effective_options()
    assert json.dumps(options) == json.dumps(spelt_out)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"options": {"temprature": 1}}, "did you mean 'temperature'"),
        ({"options": {"dtype": "int4"}}, "bfloat16"),
        ({"options": {"max_tokens": 0}}, "max_tokens"),
        ({"base_url": "http://judge.invalid"}, "remove its base_url"),
    ],
)
def test_no_setting_is_dropped(settings, message):
    with pytest.raises(InputError, match=message):
        local("a/b", **settings)


async def test_a_classifier_refuses_decoding_options(folder):
    (folder / "config.json").write_text('{"architectures": ["BertForSequenceClassification"]}')
    async with opened(folder, options={"temperature": 0}):
        with pytest.raises(InputError, match="remove temperature"):
            await local(folder, options={"temperature": 1}).open()


async def test_a_chat_model_refuses_a_second_sequence(folder):
    async with opened(folder) as model:
        with pytest.raises(InputError, match="put that text in the prompt"):
            await model.complete([Request(user("evidence"), text_pair="claim")])


def test_a_cached_model_is_found_by_branch_or_commit(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--someone--judge"
    old, new = (shutil.copytree(folder, repository / "snapshots" / (c * 40)) for c in "ab")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(new.name)
    assert locate("someone/judge", tmp_path) == new
    assert locate("someone/judge", tmp_path, old.name) == old
    assert stored_folder("someone/judge", tmp_path, "c" * 40) is None
