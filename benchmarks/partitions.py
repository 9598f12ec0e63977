"""Fit Parquet data that is larger than the workers' memory, on a local cluster of two processes."""

import logging
import tempfile
import threading
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import psutil
from distributed import Client, LocalCluster

import mvformula as mv
from benchmarks.inputs import measures
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Data", "Workers' memory", "Time", "Eigenvalues")
PARTITIONS, ROWS, COLUMNS, WORKER_MEMORY = 160, 100_000, 40, 700e6


def write(folder):
    """Write the partitions, and return the eigenvalues of W⁻¹B from plain sums."""
    sums, counts, products = np.zeros((5, COLUMNS)), np.zeros(5), np.zeros((COLUMNS, COLUMNS))
    for number in range(PARTITIONS):
        frame = measures(ROWS, COLUMNS, seed=number)
        frame.to_parquet(Path(folder, f"part{number:03}.parquet"), compression=None, use_dictionary=False)
        x, dummies = frame.to_numpy()[:, :-1], np.eye(5)[frame["group"]]
        sums, counts, products = sums + dummies.T @ x, counts + dummies.sum(axis=0), products + x.T @ x
    within = products - sums.T / counts @ sums
    between = sums.T / counts @ sums - np.outer(sums.sum(axis=0), sums.sum(axis=0)) / counts.sum()
    return np.sort(np.linalg.eigvals(np.linalg.solve(within, between)).real)[:-5:-1]


def rows(only):
    settings = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": WORKER_MEMORY, "host": "127.0.0.1"}
    quiet = {"dashboard_address": None, "silence_logs": logging.CRITICAL}
    with tempfile.TemporaryDirectory() as folder, LocalCluster(**settings, **quiet) as cluster, Client(cluster):
        expected = write(folder)
        sizes = f"{PARTITIONS * ROWS * (COLUMNS + 1) * 8 / 1e9:.1f} GB", f"2 x {WORKER_MEMORY / 1e9:.1f} GB"

        def run():
            took, fit = timed(lambda: mv.lda("group ~ .", dd.read_parquet(folder)), 1e-9)
            return took, "equal" if np.allclose(fit.eigenvalues, expected, rtol=1e-7, atol=0) else "DIFFER"

        took, verdict = run()
        yield f"`lda`, {PARTITIONS * ROWS:,} x {COLUMNS}", *sizes, seconds(took), verdict
        worker = psutil.Process(cluster.workers[0].pid)
        threading.Timer(took / 2, worker.kill).start()
        took, verdict = run()
        yield f"The same, one worker {'NOT ' * worker.is_running()}ended midway", *sizes, seconds(took), verdict
