"""Python's cycle collector, which by default rescans a large suite many times over."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
COLLECTIONS_BETWEEN_DEEPER_ONES = 20
"""Start-up may have counted up to the default of 10, and a deeper one stalls every call."""


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Leaves the collector as it was found, and alone if it is off or already this patient."""
    before = gc.get_threshold()
    if not 0 < before[0] < ALLOCATIONS_BETWEEN_COLLECTIONS:
        yield
        return
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS, COLLECTIONS_BETWEEN_DEEPER_ONES)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def stop_collecting() -> None:
    """Within `collecting_seldom`, for a short command that runs none of the user's code.

    It makes many objects and few cycles. Scanning them, at exit too, is a fifth of its time.
    """
    gc.set_threshold(0)
    atexit.register(gc.freeze)
