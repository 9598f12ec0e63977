"""Refuse work that would not fit in memory, before any of it is allocated."""

from mvformula.errors import TooLargeError

MOST_BYTES = 16e9
_ALWAYS_FITS = 1e8


def check_fits(floats: float, what: str, alternatives: str) -> None:
    """Refuse more floats than the free memory, or `MOST_BYTES`, can hold."""
    if 8 * floats > _ALWAYS_FITS:
        import psutil

        limit = min(psutil.virtual_memory().available, MOST_BYTES)
        if 8 * floats > limit:
            raise TooLargeError(
                f"{what} would need {8 * floats / 1e9:,.1f} GB of memory, and the limit here is {limit / 1e9:.1f} GB. "
                f"{alternatives}"
            )
