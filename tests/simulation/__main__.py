"""Print the tables of docs/validation.md: `python -m tests.simulation`."""

from tests.simulation import (
    accuracy,
    classical,
    crosstab,
    descriptive,
    estimators,
    exhaustive_chaid,
    fitted_variables,
    intervals,
    latent,
    mantel,
    permanova,
    post_hoc,
    redundancy,
    reliability,
    repeated,
    retention,
    shuffled,
    spreads_and_maps,
    weighted,
    weighted_linear,
    weighted_maps,
    weighted_trees,
)


def head(event):
    return f"| Analysis | Design | Replicates | SE | {event}, % |\n|---|---|--:|--:|---|"


SECTIONS = [
    (
        "## Classical tests",
        head("Rejected"),
        [
            *classical.STUDIES,
            *post_hoc.STUDIES,
            *exhaustive_chaid.STUDIES,
            *descriptive.STUDIES,
            *crosstab.STUDIES,
            *repeated.STUDIES,
            *latent.STUDIES,
            *retention.STUDIES,
            *accuracy.STUDIES,
        ],
    ),
    (
        "## Permutation tests",
        head("Rejected"),
        [
            *shuffled.STUDIES,
            *fitted_variables.STUDIES,
            *spreads_and_maps.STUDIES,
            *permanova.STUDIES,
            *mantel.STUDIES,
            *redundancy.STUDIES,
        ],
    ),
    (
        "## Intervals",
        head("Covered"),
        [
            *intervals.STUDIES,
            *post_hoc.INTERVALS,
            *descriptive.INTERVALS,
            *crosstab.INTERVALS,
            *repeated.INTERVALS,
            *latent.INTERVALS,
            *reliability.INTERVALS,
            *estimators.INTERVALS,
            *accuracy.INTERVALS,
            *spreads_and_maps.INTERVALS,
            *redundancy.INTERVALS,
        ],
    ),
    (
        "### Rejected, %",
        weighted.HEAD,
        [
            *weighted_linear.STUDIES,
            *post_hoc.WEIGHTED,
            *crosstab.WEIGHTED,
            *repeated.WEIGHTED,
            *descriptive.WEIGHTED,
            *latent.WEIGHTED,
            *weighted_maps.STUDIES,
            *fitted_variables.WEIGHTED,
            *spreads_and_maps.WEIGHTED,
            *weighted_trees.STUDIES,
            *accuracy.WEIGHTED,
            *redundancy.WEIGHTED,
        ],
    ),
    (
        "### Covered, %",
        weighted.HEAD,
        [
            *weighted_linear.INTERVALS,
            *post_hoc.WEIGHTED_INTERVALS,
            *crosstab.WEIGHTED_INTERVALS,
            *repeated.WEIGHTED_INTERVALS,
            *descriptive.WEIGHTED_INTERVALS,
            *latent.WEIGHTED_INTERVALS,
            *reliability.WEIGHTED_INTERVALS,
            *accuracy.WEIGHTED_INTERVALS,
        ],
    ),
    ("### Hit rates on noise, %", weighted.HEAD, [*weighted_linear.NOISE, *weighted_trees.NOISE]),
]

if __name__ == "__main__":
    for title, columns, studies in SECTIONS:
        print(f"{title}\n\n{columns}")
        for study in studies:
            print(study.row(), flush=True)
        print()
