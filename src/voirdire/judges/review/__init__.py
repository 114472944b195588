"""The `review` kind: a model reads a window of claims and reports their faults."""

from voirdire.judges.review.profile import ReviewProfile

__all__ = ["ReviewProfile"]
