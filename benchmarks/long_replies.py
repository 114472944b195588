"""How reading time grows on long, awkward replies: python -m benchmarks.long_replies

A text eight times as long should take about 8 times as long; a quadratic reader would take 64.
"""

import sys
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from itertools import product

from voirdire.engine.ledger import Answer
from voirdire.judges.label import Labels
from voirdire.judges.pair import Winners
from voirdire.judges.ranges import read_span
from voirdire.judges.replies import Reading, read_reply
from voirdire.judges.review.reply import Findings
from voirdire.judges.score_replies import ScoreReading
from voirdire.models.protocol import Reply
from voirdire.study.scoring import extract_code

SHORT, GROWTH = 20_000, 8
LINEAR_AT_MOST = 24
CLOCK_NOISE_SECONDS = 0.002

OPENINGS = ["", '{"label": "', "score: 1", "```"]
UNITS = [
    *' \n*1a{["`.',
    *('{"', '{"a":', '{"a":1}', "{ ", "<think>", "</think>", "```\n", "```a", " ```", "1,", "1-"),
    *("1 ", "1/", "a ", "a, ", "pass. ", "label: ", "A is better, ", "based on ", "I cannot "),
]


def reader(reading: Reading) -> Callable[[str], object]:
    """The judged text is as long as the reply, and as awkward."""
    return lambda text: read_reply(Answer("key", Reply(text), 0, 0), reading, [text[1:]])


READERS = {
    "label": reader(Labels(["pass", "fail"], {})),
    "score": reader(ScoreReading(["quality"], (0, 10))),
    "pair": reader(Winners()),
    "review": reader(Findings()),
    "range": read_span,
    "code": extract_code,
}


def seconds(read: Callable[[str], object], text: str) -> float:
    """The best of three."""

    def once() -> None:
        with suppress(ValueError):
            read(text)

    return min(timeit.repeat(once, timer=time.process_time, repeat=3, number=1))


def measure(read: Callable[[str], object], opening: str, unit: str) -> tuple[float, float]:
    """How many times as long the long text takes, and its seconds."""
    short, long = (
        seconds(read, f"{opening}{unit * (size // len(unit))}?") for size in (SHORT, SHORT * GROWTH)
    )
    return long / max(short, CLOCK_NOISE_SECONDS), long


def main() -> None:
    print(
        f"{len(OPENINGS) * len(UNITS)} kinds of text, {SHORT:,} and {SHORT * GROWTH:,} characters"
    )
    worst = 0.0
    for name, read in READERS.items():
        found = {text: measure(read, *text) for text in product(OPENINGS, UNITS)}
        steepest = max(found, key=lambda text: found[text][0])
        growth, slowest = found[steepest][0], max(long for _, long in found.values())
        print(f"{name}: at most {growth:.1f} times as long, on {steepest}; slowest {slowest:.3f} s")
        worst = max(worst, growth)
    sys.exit(worst > LINEAR_AT_MOST)


if __name__ == "__main__":
    main()
