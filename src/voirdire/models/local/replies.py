"""The replies that chat models and classifiers give alike."""

import json
from collections.abc import Sequence

from voirdire.models.protocol import Cause, Reply

PROBABILITIES_SHOWN = 5


def verdict(label: str, labels: Sequence[str], probabilities: Sequence[float]) -> str:
    """A label as JSON, with the likeliest labels' probabilities as its reason."""
    ranked = sorted(zip(labels, probabilities, strict=True), key=lambda pair: -pair[1])
    shown = ", ".join(f"{name} {share:.3f}" for name, share in ranked[:PROBABILITIES_SHOWN])
    return json.dumps({"label": label, "reason": f"probabilities: {shown}"}, ensure_ascii=False)


def overlong(needed: int, window: int) -> Reply:
    return Reply(f"this needs {needed:,} tokens, and the window holds {window:,}", Cause.CONTEXT)
