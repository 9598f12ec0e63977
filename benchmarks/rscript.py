"""Time R, where it is installed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def in_r(setup, call, answer, **arrays):
    """Return the time of `fit <- call` and the numbers of `answer`, or None without R. Arrays arrive as matrices."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, values in arrays.items():
            np.asarray(values, dtype=float).T.tofile(Path(folder, name))
            lines.append(f'{name} <- matrix(readBin("{name}", "double", {np.size(values)}), {len(values)})')
        lines += [setup, f"took <- system.time(fit <- {call})[[3]]", f'writeBin(c(took, as.double({answer})), "out")']
        subprocess.run(["Rscript", "-e", "; ".join(lines)], cwd=folder, check=True, capture_output=True)
        took, *numbers = np.fromfile(Path(folder, "out"))
    return took, np.array(numbers)
