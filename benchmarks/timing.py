"""Time a call."""

import contextlib
import io
import time


def timed(call, budget=2.0):
    """Return the least time of repeated calls, and the last result. A call that passes the budget runs once."""
    times = []
    # Progress bars would break up the tables.
    with contextlib.redirect_stderr(io.StringIO()):
        while sum(times) < budget and len(times) < 300:
            start = time.perf_counter()
            result = call()
            times.append(time.perf_counter() - start)
    return min(times), result


def seconds(value):
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
