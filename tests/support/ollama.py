"""A real Ollama on a free loopback port, with SmolLM2 models that are kept in .tools/.

with real_ollama() as ollama:
    settings = ModelSettings(model=f"ollama/{ollama.smollm2('135M')}", base_url=ollama.url)
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts.install_ollama import PREFIX, find_ollama
from tests.support.server import free_port

HOME = PREFIX.with_name("ollama-home")
START_SECONDS = 60
CHAT_ML = '''TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


@dataclass(frozen=True)
class RealOllama:
    program: str
    url: str
    environment: dict

    def run(self, *arguments):
        """Run an `ollama` command against this server, and return what it printed."""
        command = [self.program, *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def create(self, name, modelfile):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "Modelfile")).write_text(modelfile)
            self.run("create", name, "-f", str(path))

    def smollm2(self, size="135M"):
        """The name of SmolLM2 at this size (135M, 360M or 1.7B), imported on first use."""
        name = f"smollm2-test:{size.lower()}"
        if name not in self.run("list"):
            hub = pytest.importorskip("huggingface_hub")
            with tempfile.TemporaryDirectory() as folder:
                try:
                    # Into a folder of plain files: Ollama refuses the cache's symbolic links.
                    cached = hub.snapshot_download(
                        f"HuggingFaceTB/SmolLM2-{size}-Instruct",
                        allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"],
                    )
                except OSError as error:
                    pytest.skip(f"SmolLM2-{size} can't be downloaded: {error}")
                for file in Path(cached).iterdir():
                    if file.suffix in (".json", ".safetensors"):
                        shutil.copyfile(file, Path(folder, file.name))
                self.create(name, f"FROM {folder}\n{CHAT_ML}")
        return name


@contextmanager
def real_ollama(**variables):
    """Serve until the block ends, or skip the test if Ollama isn't installed."""
    if not (program := find_ollama()):
        pytest.skip("Ollama isn't installed; run scripts/install_ollama.py")
    HOME.mkdir(parents=True, exist_ok=True)
    port = free_port()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(HOME),
        "OLLAMA_MODELS": str(HOME / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",  # another test's server may be importing a model
        **variables,
    }
    with (
        (HOME / "server.log").open("w") as log,
        subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            _wait_until_listening(process, port)
            yield RealOllama(program, f"http://127.0.0.1:{port}", environment)
        finally:
            process.terminate()


def _wait_until_listening(process, port):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    pytest.fail(f"Ollama didn't start; see {HOME / 'server.log'}")
