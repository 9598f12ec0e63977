"""Compile loops with numba. Import this, and the modules that use it, only when a loop is first needed."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a decorator that compiles on first use, and keeps the result on disk for later processes."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with contextlib.suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
            kernel.enable_caching()
        return kernel

    return decorate
