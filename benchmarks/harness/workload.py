"""The suite that every client judges: distinct items, in prompts of 1,500 characters."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from string import ascii_lowercase

PROMPT_CHARACTERS = 1500
PROMPT = "Claim: {{ claim }}\nEvidence: {{ evidence }}\nDoes the evidence support the claim?"
HINTS = {"supported": "Reportedly", "unsupported": "Allegedly"}
"""A claim opens with the word for the server's verdict, which is wrong one time in twenty."""
CATEGORIES = ("date", "number", "name", "cause", "scope")
_CLAIM_WORDS = 16


def items(count: int) -> Iterator[dict[str, str]]:
    random = Random(0)
    words = ["".join(random.choices(ascii_lowercase, k=random.randint(2, 8))) for _ in range(5000)]
    frame = len(PROMPT.replace("{{ claim }}", "").replace("{{ evidence }}", ""))
    for number in range(count):
        expected, other = random.sample(list(HINTS), 2)
        hint = HINTS[other if random.random() < 0.05 else expected]
        claim = f"{hint} {' '.join(random.choices(words, k=_CLAIM_WORDS))}."
        evidence = " ".join(random.choices(words, k=PROMPT_CHARACTERS // 5))
        yield {
            "id": f"item-{number}",
            "claim": claim,
            "evidence": evidence[: PROMPT_CHARACTERS - frame - len(claim)],
            "expected": expected,
            "category": random.choice(CATEGORIES),
        }


def write_suite(path: Path, count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(item) + "\n" for item in items(count))
    return path


def write_pack(folder: Path, suite: Path, url: str, concurrency: int) -> Path:
    """A pack with the one profile `support`. JSON is YAML too."""
    profile = {
        "kind": "label",
        "model": "openai/judge",
        "base_url": url,
        "concurrency": concurrency,
        "prompt": PROMPT,
        "labels": list(HINTS),
        "flag": ["unsupported"],
        "suite": "claims.jsonl",
        "bars": {"recall": 0.65, "false_alarm": 0.2},
    }
    folder.mkdir(exist_ok=True)
    (folder / "claims.jsonl").hardlink_to(suite)
    (folder / "voirdire.yaml").write_text(json.dumps({"profiles": {"support": profile}}))
    return folder
