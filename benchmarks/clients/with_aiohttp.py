"""The floor: no validation, no retries, and nothing stored."""

import asyncio
import json

import aiohttp

from benchmarks.clients.task import INSTRUCTION, PROFILE, accuracy, prompt


async def main() -> float:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        url = f"{PROFILE['base_url']}/chat/completions"

        async def judge(item: dict[str, str]) -> str:
            messages = [
                {"role": "system", "content": INSTRUCTION},
                {"role": "user", "content": prompt(item)},
            ]
            async with session.post(url, json={"model": "judge", "messages": messages}) as response:
                reply = await response.json()
            return json.loads(reply["choices"][0]["message"]["content"])["label"]

        return await accuracy(judge)


print(asyncio.run(main()))
