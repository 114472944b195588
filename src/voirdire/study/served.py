"""The generator behind an OpenAI-compatible server."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from voirdire.engine.engine import Engine, Job, open_engine
from voirdire.engine.workers import run_workers
from voirdire.errors import ModelError
from voirdire.files.config import validate
from voirdire.models.http.model import HttpModel
from voirdire.models.protocol import LOST_ON_THE_WAY, Cause, Request, TransientError
from voirdire.models.settings import ModelSettings
from voirdire.study.ledger import Generation, Record
from voirdire.study.plan import Generator
from voirdire.study.schedule import Prompt


class ServedGenerator:
    """Calls through the engine, with its retries, throttle and key rules."""

    def __init__(self, generator: Generator, base_url: str | None, concurrency: int) -> None:
        settings = {
            "model": generator.model,
            "base_url": base_url or generator.base_url,
            "options": generator.decoding,
            "structured": False,
            "concurrency": concurrency,
        }
        self._settings = validate(ModelSettings, settings, "the generator")

    async def generate(
        self, prompts: Sequence[Prompt], adapter: tuple[str, Path] | None, record: Record
    ) -> None:
        """Answer the prompts, with a named adapter if one is given. A lost call isn't recorded."""
        settings = self._settings
        if adapter:
            settings = settings.model_copy(update={"model": f"openai/{adapter[0]}"})
        # The job's ledger is the record. The engine's would only bring back rejected replies.
        async with open_engine(settings, Job(Path(), record=False), "study") as engine:
            if adapter and isinstance(engine.model, HttpModel):
                await _load_adapter(engine.model, adapter[1])
            work = partial(_work, engine, iter(prompts), record)
            await run_workers(work, min(settings.concurrency, len(prompts)))


async def _work(engine: Engine, prompts: Iterator[Prompt], record: Record) -> None:
    for prompt in prompts:
        [answer] = await engine.ask([Request(prompt.messages)], 1)
        if answer and (reply := answer.reply).failure not in LOST_ON_THE_WAY:
            cut_off = reply.failure is Cause.TRUNCATED
            generation = Generation(
                reply.text,
                tokens=reply.output_tokens,
                cut_off=cut_off,
                failure=None if cut_off else reply.failure,
                version=reply.version,
            )
            record(prompt, generation)


async def _load_adapter(model: HttpModel, path: Path) -> None:
    """Make sure that the server lists the adapter: some answer to any name with the base model."""

    async def listed() -> bool:
        data = (await model.connection.send(model.base_url / "models")).data
        entries = data.get("data") if isinstance(data, dict) else None
        return any(isinstance(e, dict) and e.get("id") == model.name for e in entries or ())

    try:
        if await listed():
            return
        body = {"lora_name": model.name, "lora_path": str(path.resolve())}
        await model.connection.send(model.base_url / "load_lora_adapter", body)
        if await listed():
            return
    except TransientError as error:
        raise ModelError(f"{model.base_url} isn't answering: {error}") from None
    raise ModelError(
        f"{model.base_url} doesn't serve the adapter {model.name} and wouldn't load it. Start vLLM "
        "with --enable-lora and --max-lora-rank, and either VLLM_ALLOW_RUNTIME_LORA_UPDATING=True "
        f"or --lora-modules {model.name}={path.resolve()}; then run the command again"
    )
