"""Print the benchmark's tables as Markdown."""

import argparse
import os
import platform
from importlib import import_module

import psutil

BESIDE_PEERS = ("peers", "ordinal", "crosstab", "repeated", "accuracy", "permanova", "mantel", "redundancy")
SECTIONS = (*BESIDE_PEERS, "clustering", "gaps", "afterwards", "weights", "growth", "startup", "partitions")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="section", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--only", default="", help="run only the jobs whose name contains this")
    args = parser.parse_args()
    memory = psutil.virtual_memory().total / 2**30
    print(f"{platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
    for name in args.sections or SECTIONS:
        section = import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n| {' | '.join(section.HEADER)} |\n|{'---|' * len(section.HEADER)}")
        for row in section.rows(args.only):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
