"""The `local/` route: a chat model or a text classifier, run in this process."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from voirdire.errors import InputError, ModelError
from voirdire.files.config import validate
from voirdire.models.local.fingerprint import model_digest
from voirdire.models.local.location import is_classifier, locate, model_files, stored_folder
from voirdire.models.local.options import DECODING_OPTIONS, LocalOptions
from voirdire.models.local.residents import COMPUTE, Resident, resident
from voirdire.models.local.worker import run_detached, run_interruptibly
from voirdire.models.protocol import Model, Reply, Request
from voirdire.models.settings import ModelSettings

LARGE_MODEL_BYTES = 2**30


class LocalModel(Model):
    """Opening it only finds its files, so a run that is wholly resumed never imports torch."""

    batch_size = 16
    max_concurrency = 1
    default_timeout = None

    def __init__(self, name: str, settings: ModelSettings, pack: Path) -> None:
        super().__init__(name, settings, pack)
        if settings.base_url:
            raise InputError(f"{settings.model} runs in this process; remove its base_url")
        self._options = validate(LocalOptions, settings.options, f"the options of {settings.model}")
        self._resident: Resident | None = None
        self._classifies = False

    def effective_options(self) -> dict[str, Any]:
        return self._options.model_dump()

    def stored_digest(self) -> str | None:
        folder = stored_folder(self.name, self.pack)
        return model_digest(folder) if folder else None

    async def open(self) -> str:
        try:
            folder = await run_detached(partial(locate, self.name, self.pack))
            digest = await run_detached(partial(model_digest, folder))
        except OSError as error:
            raise ModelError(f"can't read {error.filename}: {error.strerror}") from error
        self._classifies = is_classifier(folder)
        if self._classifies:
            self._refuse_decoding_options()
        # A batch is what an interruption loses, so it is small where it is slow.
        if shutil.which("nvidia-smi"):
            self.batch_size = 64
        elif sum(path.stat().st_size for path in model_files(folder)) > LARGE_MODEL_BYTES:
            self.batch_size = 4
        self._resident = resident(folder, digest, self._options.dtype)
        return digest

    async def complete(self, requests: Sequence[Request]) -> list[Reply]:
        if self._resident is None:
            raise RuntimeError("open the model before calling it")
        if not self._classifies and any(request.text_pair is not None for request in requests):
            raise InputError(
                f"{self.settings.model} is a chat model, and `text_pair` is for a classifier; "
                "put that text in the prompt"
            )
        if not self.settings.structured:
            requests = [replace(request, schema=None, choices=()) for request in requests]
        limits = filter(None, (self._options.num_ctx, self.settings.context_window))
        work = partial(self._resident.answer, requests, self._options, min(limits, default=None))
        return await run_interruptibly(work, COMPUTE)

    async def close(self) -> None:
        self._resident = None

    def _refuse_decoding_options(self) -> None:
        changed = self._options.model_dump(include=set(DECODING_OPTIONS), exclude_defaults=True)
        if changed:
            raise InputError(
                f"{self.settings.model} is a classifier and writes no text; "
                f"remove {', '.join(changed)} from its options"
            )
