"""Find the user's code on the stack: its variables fill formulas, and warnings point at it."""

import sys
import warnings
from types import FrameType


def calling_frame() -> tuple[FrameType, int]:
    """Return the nearest frame outside this package, and its `stacklevel` as seen by our caller."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("mvformula", "dataclasses"):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's line."""
    warnings.warn(message, category, stacklevel=calling_frame()[1])
