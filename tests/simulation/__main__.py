"""Print the tables of docs/validation.md: `python -m tests.simulation`."""

from tests.simulation import classical, intervals, shuffled

SECTIONS = [
    ("Classical tests", "Rejected", classical.STUDIES),
    ("Permutation tests", "Rejected", shuffled.STUDIES),
    ("Bootstrap intervals", "Covered", intervals.STUDIES),
]

if __name__ == "__main__":
    for title, event, studies in SECTIONS:
        print(f"## {title}\n\n| Analysis | Design | Replicates | SE | {event}, % |\n|---|---|--:|--:|---|")
        for study in studies:
            print(study.row(), flush=True)
        print()
