"""Keeps Python's garbage collector from walking the same syntax trees and facts many times."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 20_000


@contextmanager
def manual_collection() -> Iterator[None]:
    """In this block, only `collect_new_objects` frees reference cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        if was_enabled:
            gc.freeze()
            gc.unfreeze()  # all is now in the oldest generation, which is seldom collected
            gc.enable()


def collect_new_objects() -> None:
    """Looks at each object once, and only when enough new ones have come together."""
    if gc.get_count()[0] > _OBJECTS_PER_COLLECTION:
        gc.collect(0)
        gc.freeze()
