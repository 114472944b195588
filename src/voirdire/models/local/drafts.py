"""Guesses how a text goes on, from where its last few tokens occurred before."""

from itertools import cycle, islice

MATCHED_TOKENS = (6, 3, 2)


class Drafter:
    """Guesses for one growing sequence: further after a good guess, less far after a bad one."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._reach = min(2, most)
        self._followed_at: dict[tuple[int, ...], int] = {}
        self._indexed = 0
        self._last: tuple[int, list[int]] = (0, [])

    def guess(self, tokens: list[int]) -> list[int]:
        """What followed the latest, longest earlier match of the end of `tokens`."""
        start, guessed = self._last
        if guessed:
            was_right = tokens[start : start + len(guessed)] == guessed
            self._reach = (
                min(self._most, self._reach * 2) if was_right else max(1, self._reach // 2)
            )
        for size in MATCHED_TOKENS:
            for end in range(max(size, self._indexed), len(tokens)):
                self._followed_at[tuple(tokens[end - size : end])] = end
        self._indexed = len(tokens)
        matches = (self._followed_at.get(tuple(tokens[-size:])) for size in MATCHED_TOKENS)
        source = next(filter(None, matches), len(tokens))
        # A match that runs into the end of the text is a loop, and the guess goes round again.
        guess = list(islice(cycle(tokens[source : source + self._reach]), self._reach))
        self._last = (len(tokens), guess)
        return guess
