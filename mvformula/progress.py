"""A progress bar that appears only once the work has proved slow."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0


def progress(steps: Sequence[T], label: str) -> Iterator[T]:
    """Yield the steps, with a bar on standard error after the first second."""
    start = time.monotonic()
    for done, step in enumerate(steps):
        if time.monotonic() - start > QUIET_SECONDS:
            from tqdm import tqdm

            yield from tqdm(steps[done:], desc=label, initial=done, total=len(steps), leave=False)
            return
        yield step
