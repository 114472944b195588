"""Short ways to put prompts to a model through the engine."""

from voirdire.engine.engine import Job, open_engine
from voirdire.models.protocol import Request
from voirdire.models.settings import ModelSettings


def prompt(text, **more):
    return Request([{"role": "user", "content": text}], **more)


def numbered(count):
    return [prompt(f"item {number}") for number in range(count)]


async def ask(job, profile, requests, **settings):
    """The replies, with `None` for those left unasked. `job` may be just the pack's folder."""
    job = job if isinstance(job, Job) else Job(job)
    async with open_engine(ModelSettings(**{**profile, **settings}), job, "scope") as engine:
        answers = await engine.ask(requests, len(requests))
    job.finish()
    return [answer and answer.reply for answer in answers]


async def ask_one(job, profile, request="Is it so?", **settings):
    request = prompt(request) if isinstance(request, str) else request
    return (await ask(job, profile, [request], **settings))[0]
