"""Importing, and the first call of the compiled loops, each in a fresh process."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mvformula
from benchmarks.timing import seconds

HEADER = ("Step", "Time")
FIRST_CALLS = {
    "tree": "mv.tree('species ~ .', mv.datasets.load('iris'))",
    "`mds`": "mv.mds(mv.datasets.load('eurodist'))",
}


def in_fresh_process(statement, setup="", **environment):
    code = f"import time\n{setup}\nstart = time.perf_counter()\n{statement}\nprint(time.perf_counter() - start)"
    run = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, check=True)
    return float(run.stdout)


def rows(only):
    # pip compiles what it installs; a checkout may not have been.
    compileall.compile_dir(Path(mvformula.__file__).parent, quiet=1)
    for module in ("statsmodels.base.model", "mvformula"):
        yield f"`import {module}`", seconds(min(in_fresh_process(f"import {module}") for _ in range(7)))
    for name, call in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            for when in ("after installing", "in a later process"):
                took = in_fresh_process(call, "import mvformula as mv", NUMBA_CACHE_DIR=cache)
                yield f"First {name} {when}", seconds(took)
