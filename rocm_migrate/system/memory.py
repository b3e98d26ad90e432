"""Keeps Python's garbage collector from walking the same syntax trees and facts many times."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work whose objects either stay, or are freed by their reference counts."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.freeze()
            gc.unfreeze()  # all is now in the oldest generation, which is seldom collected
            gc.enable()
