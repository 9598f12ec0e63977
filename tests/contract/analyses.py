"""The analyses that the contract and property tests run over. Adding one is one entry in `ANALYSES`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import mvformula as mv

PRIVATE = "private-remark"


def people():
    """Return 72 complete rows with a shuffled text index, and a column `remark` that no formula uses."""
    rng = np.random.default_rng(7)
    n = 72
    group, region = np.arange(n) % 3, rng.integers(3, size=n)
    x = rng.normal(size=(n, 3)) + rng.normal(size=(n, 1)) + np.outer(group, [1.5, -0.7, 0.2])
    y = x @ rng.normal(size=(3, 2)) + region[:, None] + 2 * rng.normal(size=(n, 2))
    frame = pd.DataFrame(np.hstack([x, y]), [f"r{row}" for row in rng.permutation(n)], ["x1", "x2", "x3", "y1", "y2"])
    return frame.assign(
        group=np.array(["one", "two", "three"])[group],
        pair=np.where(group == 0, "no", "yes"),
        region=np.array(["east", "north", "west"])[region],
        remark=PRIVATE,
    )


def answers():
    """Return `people` with seven items that two common factors underlie."""
    frame, rng = people(), np.random.default_rng(3)
    items = rng.normal(size=(len(frame), 2))[:, [0, 0, 0, 0, 1, 1, 1]] + 0.7 * rng.normal(size=(len(frame), 7))
    return frame.assign(**{f"q{number}": item for number, item in enumerate(items.T, 1)})


def amounts():
    """Return `people` with the counts of four species."""
    frame = people()
    counts = np.random.default_rng(4).poisson(np.exp(2 + frame[["x1", "x2", "y1", "y2"]] / 8))
    return frame.assign(**{f"s{number}": column for number, column in enumerate(counts.T, 1)})


def segments():
    """Return `people` with a `y1` that every tree splits by `x1`: new rows need only the predictors in use."""
    frame = people()
    return frame.assign(y1=frame["y1"] + 12 * (frame["x1"] > frame["x1"].median()))


def clumps():
    """Return `people` in three clumps of unlike size, so far apart that every row is nearest to its own centre."""
    frame, clump = people(), np.digitize(np.arange(72), [37, 60])
    shifted = frame[["x1", "x2", "x3"]] + 15 * np.eye(3)[clump]
    return frame.assign(**shifted, region=np.array(["east", "north", "west"])[clump])


def items():
    """Return `people` with a further item, `size`, that goes with `group`."""
    frame = people()
    return frame.assign(size=pd.cut(frame["x1"], [-np.inf, 0.5, 2, np.inf], labels=["low", "mid", "top"]).astype(str))


@dataclass(frozen=True)
class Analysis:
    function: Callable
    model: type
    formula: str
    """May be one-sided. Its right side is a sum that includes `variable`."""
    numeric: tuple[str, ...] = ()
    """The numeric columns in use."""
    factors: tuple[str, ...] = ()
    """The text columns in use. The first is on the right side."""
    options: dict = field(default_factory=dict)
    data: Callable[[], pd.DataFrame] = people
    row_methods: tuple[str, ...] = ("transform", "predict")
    """The methods that take new rows; empty if there is none."""
    row_tables: tuple[str, ...] = ()
    """The tables with a line per row of the data."""
    keeps_incomplete: bool = False
    """As a tree does: a missing predictor costs no row."""
    unit_free: bool = True
    """Whether the tests ignore units; an unscaled PCA's do not."""
    sign_free: bool = True
    """Whether they ignore a scale's direction; a tree numbers nodes upward and merges a lone thin level downward."""
    has_tests: bool = True
    places_by_iteration: bool = False
    """As SMACOF does: a fitted row, given anew, is placed afresh, and lands on its point only to convergence."""
    has_quantiles: bool = False
    """Whether some estimates, such as a minimum, are themselves cells of the data."""
    spare: str = ""
    """A column to take the place of `variable`, where that is alone on its side."""
    of_pairs: bool = False
    """As a test of distances is: it has no new rows, no resamples, and no sampling weights."""

    @property
    def variable(self):
        """The column that tests edit or remove: the first of those in use that is on the right side."""
        return next(name for name in self.numeric + self.factors if name in self.formula.rpartition("~")[2].split())

    def fit(self, data=None, formula=None, **options):
        return self.function(formula or self.formula, self.data() if data is None else data, **self.options | options)


def tree(response, **options):
    classes = response == "group"
    return Analysis(
        mv.tree,
        mv.Tree,
        f"{response} ~ x1 + x2 + region",
        ("x1", "x2") if classes else ("x1", "x2", response),
        ("region",) + (response,) * classes,
        options,
        data=segments,
        row_methods=("apply", "predict") + ("predict_proba",) * classes,
        keeps_incomplete=True,
        sign_free=False,
        has_tests=options["method"] != "cart",
    )


def mds(**options):
    return Analysis(
        mv.mds,
        mv.MDS,
        "~ x1 + x2 + x3 + region",
        ("x1", "x2", "x3"),
        ("region",),
        options,
        row_methods=("transform",),
        row_tables=("points",),
        places_by_iteration=options["method"] != "classical",
        has_tests=False,
    )


def cluster(**options):
    return Analysis(
        mv.cluster,
        mv.Cluster,
        "~ x1 + x2 + x3 + region",
        ("x1", "x2", "x3"),
        ("region",),
        options,
        data=clumps,
        row_methods=("predict",),
        has_tests=False,
    )


def rated():
    """Return `people` with `x3` and `y1` as ordinal answers."""
    frame = people()
    return frame.assign(x3=pd.qcut(frame["x3"], 4, labels=False), y1=pd.qcut(frame["y1"], 2, labels=False))


def corr(data=people, numeric=("x1", "x2", "x3", "y1"), **options):
    return Analysis(
        mv.corr,
        mv.Corr,
        "~ x1 + x2 + x3 + y1",
        numeric,
        options=options,
        data=data,
        row_methods=(),
        keeps_incomplete="missing" in options,
        sign_free=False,
    )


def describe(**options):
    return Analysis(
        mv.describe,
        mv.Describe,
        "~ x1 + x2 + region",
        ("x1", "x2"),
        ("region",) + ("group",) * ("by" in options),
        options,
        row_methods=(),
        keeps_incomplete=True,
        has_tests="by" in options,
        has_quantiles=True,
    )


def reliability(data=answers, **options):
    return Analysis(
        mv.reliability,
        mv.Reliability,
        "~ q1 + q2 + q3 + q4",
        ("q1", "q2", "q3", "q4"),
        options=options,
        data=data,
        row_methods=("transform",),
        has_tests=False,
    )


def keeping_gaps(function, model, **options):
    return Analysis(
        function,
        model,
        "~ q1 + q2 + q3 + q4 + q5 + q6 + q7",
        ("q1", "q2", "q3", "q4", "q5", "q6", "q7"),
        options=options,
        data=answers,
        row_methods=("transform",),
        keeps_incomplete=True,
        has_tests="cor" not in options,
    )


def classifier(function, model, formula, numeric, factors, options=None, **traits):
    methods = ("predict", "predict_proba") + ("transform",) * (function is not mv.qda)
    return Analysis(
        function,
        model,
        formula,
        numeric,
        factors,
        options or {},
        row_methods=methods,
        row_tables=("casewise",),
        **traits,
    )


def documented():
    """Run the analysis that the manual's page on architecture shows, as a module."""
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    module = sys.modules["nearest_mean"] = ModuleType("nearest_mean")
    exec(page.split("```py\n")[1].split("```")[0], vars(module))
    return Analysis(
        module.nearest,
        module.Nearest,
        "group ~ x1 + x2 + region",
        ("x1", "x2"),
        ("region", "group"),
        row_methods=("predict", "predict_proba"),
        has_tests=False,
    )


ANALYSES = {
    "documented": documented(),
    "cancorr": Analysis(mv.cancorr, mv.CanCorr, "y1 + y2 ~ x1 + x2 + region", ("x1", "x2", "y1", "y2"), ("region",)),
    "cancorr-partial": Analysis(
        mv.cancorr,
        mv.CanCorr,
        "y1 + y2 ~ x1 + x2 + region",
        ("x1", "x2", "x3", "y1", "y2"),
        ("region", "group"),
        {"partial": "x3 + group"},
    ),
    "cancorr-ridge": Analysis(
        mv.cancorr,
        mv.CanCorr,
        "y1 + y2 ~ x1 + x2 + x3",
        ("x1", "x2", "x3", "y1", "y2"),
        options={"ridge": 0.3},
        has_tests=False,
    ),
    "cluster-ward": cluster(),
    "cluster-average": cluster(k=3, method="average", metric="cityblock"),
    "cluster-kmeans": cluster(k=3, method="kmeans", max_k=4),
    "corr": corr(),
    "corr-polychoric": corr(rated, ("x1", "x2"), method="polychoric"),
    "corr-em": corr(missing="em"),
    "corr-spearman-pairwise": corr(method="spearman", missing="pairwise"),
    "describe": describe(),
    "describe-by": describe(by="group", median="x2"),
    "lda": classifier(mv.lda, mv.LDA, "group ~ x1 + x2 + region", ("x1", "x2"), ("region", "group")),
    "lda-two-groups": classifier(
        mv.lda, mv.LDA, "pair ~ x1 + x2 + region", ("x1", "x2"), ("region", "pair"), {"priors": "proportional"}
    ),
    "lda-stepwise": classifier(
        mv.lda,
        mv.LDA,
        "group ~ x1 + x2 + x3 + region",
        ("x1", "x2", "x3"),
        ("region", "group"),
        {"stepwise": True, "force": "region"},
    ),
    "lda-shrunk": classifier(
        mv.lda,
        mv.LDA,
        "group ~ x1 + x2 + region",
        ("x1", "x2"),
        ("region", "group"),
        {"shrinkage": "auto"},
        has_tests=False,
    ),
    "qda": classifier(mv.qda, mv.QDA, "group ~ x1 + x2 + region", ("x1", "x2"), ("region", "group")),
    "manova": Analysis(
        mv.manova,
        mv.MANOVA,
        "y1 + y2 ~ x1 + region * pair",
        ("x1", "y1", "y2"),
        ("region", "pair"),
        row_methods=("predict",),
    ),
    # The occasions share their units, so they are not among the columns that are rescaled one by one.
    # The within factor has the name of a column that is not in use.
    "repeated": Analysis(
        mv.repeated,
        mv.Repeated,
        "y1 + y2 + x3 ~ x1 + region * pair",
        ("x1",),
        ("region", "pair"),
        {"within": "x2"},
        row_methods=("predict",),
    ),
    "quant1": Analysis(
        mv.quant1, mv.Quant1, "y1 ~ region + group", ("y1",), ("region", "group"), row_methods=("predict",)
    ),
    "quant2": classifier(mv.quant2, mv.Quant2, "group ~ region + size", (), ("region", "size", "group"), data=items),
    "quant3": Analysis(
        mv.quant3,
        mv.Quant3,
        "~ region + size + group",
        (),
        ("region", "size", "group"),
        data=items,
        row_methods=("transform",),
        has_tests=False,
    ),
    "quant3-supplementary": Analysis(
        mv.quant3,
        mv.Quant3,
        "~ region + size + group",
        (),
        ("region", "size", "group"),
        {"supplementary": "y1 + pair"},
        data=items,
        row_methods=("transform",),
        has_tests=False,
    ),
    "ca": Analysis(
        mv.ca, mv.CA, "group ~ size", (), ("size", "group"), data=items, row_methods=("transform",), spare="region"
    ),
    "pca": Analysis(mv.pca, mv.PCA, "~ x1 + x2 + x3 + y1", ("x1", "x2", "x3", "y1"), row_methods=("transform",)),
    "pca-rotated": Analysis(
        mv.pca,
        mv.PCA,
        "~ x1 + x2 + x3 + y1 + y2",
        ("x1", "x2", "x3", "y1", "y2"),
        options={"ncomp": 2, "rotation": "promax"},
        row_methods=("transform",),
    ),
    "pca-unscaled-with-factor": Analysis(
        mv.pca,
        mv.PCA,
        "~ x1 + x2 + x3 + C(region)",
        ("x1", "x2", "x3"),
        ("region",),
        {"ncomp": 3, "scale": False},
        row_methods=("transform",),
        has_tests=False,
    ),
    "factor": Analysis(
        mv.factor,
        mv.Factor,
        "~ q1 + q2 + q3 + q4 + q5 + q6 + q7",
        ("q1", "q2", "q3", "q4", "q5", "q6", "q7"),
        options={"nfactors": 2},
        data=answers,
        row_methods=("transform",),
    ),
    "reliability": reliability(),
    "reliability-reversed": reliability(lambda: answers().eval("q2 = 1 - q2"), reverse=["q2"], limits=(-9, 10)),
    "factor-em": keeping_gaps(mv.factor, mv.Factor, nfactors=2, missing="em"),
    "pca-spearman-pairwise": keeping_gaps(mv.pca, mv.PCA, ncomp=2, cor="spearman", missing="pairwise"),
    "pcr": Analysis(
        mv.pcr,
        mv.PCR,
        "y1 + y2 ~ x1 + x2 + x3 + region",
        ("x1", "x2", "x3", "y1", "y2"),
        ("region",),
        {"ncomp": 2},
        row_methods=("predict",),
    ),
    "pcr-both-sides": Analysis(
        mv.pcr,
        mv.PCR,
        "y1 + y2 ~ x1 + x2 + x3",
        ("x1", "x2", "x3", "y1", "y2"),
        options={"ncomp": 2, "y_ncomp": 1},
        row_methods=("predict",),
    ),
    "permanova": Analysis(
        mv.permanova,
        mv.PERMANOVA,
        "s1 + s2 + s3 + s4 ~ x1 + region * pair",
        ("x1",),
        ("region", "pair"),
        {"metric": "braycurtis", "n": 99},
        data=amounts,
        row_methods=(),
        of_pairs=True,
    ),
    "permanova-strata": Analysis(
        mv.permanova,
        mv.PERMANOVA,
        "y1 + y2 ~ x1 + x2 + region",
        ("x1", "x2"),
        ("region",),
        {"strata": "group", "typ": 1, "n": 99},
        row_methods=(),
        of_pairs=True,
    ),
    "rda": Analysis(
        mv.rda, mv.RDA, "y1 + y2 ~ x1 + x2 + region", ("x1", "x2", "y1", "y2"), ("region",), {"scale": True, "n": 199}
    ),
    # The amounts share their units, so they are not among the columns that are rescaled one by one.
    "rda-partial": Analysis(
        mv.rda,
        mv.RDA,
        "s1 + s2 + s3 + s4 ~ x1 + x2 + region",
        ("x1", "x2", "x3"),
        ("region",),
        {"partial": "x3", "transform": "hellinger", "strata": "group", "n": 199},
        data=amounts,
    ),
    "mantel": Analysis(
        mv.mantel,
        mv.Mantel,
        "y1 + y2 ~ x1 + x2 + region",
        ("x1", "x2", "y1", "y2"),
        ("region",),
        {"standardize": True, "n": 99},
        row_methods=(),
        of_pairs=True,
    ),
    "mantel-spearman-strata": Analysis(
        mv.mantel,
        mv.Mantel,
        "y2 ~ x2 + x3",
        ("x2", "x3", "y2"),
        options={"method": "spearman", "standardize": True, "strata": "group", "n": 99},
        row_methods=(),
        of_pairs=True,
    ),
    "tree-ftest": tree("y1", method="ftest"),
    "tree-cart": tree("y1", method="cart"),
    "tree-cart-classes": tree("group", method="cart"),
    "tree-chaid": tree("y1", method="chaid", min_split=20, min_leaf=7),
    "tree-chaid-classes": tree("group", method="chaid", min_split=20, min_leaf=7),
    "tree-exhaustive": tree("y1", method="chaid", exhaustive=True, min_split=20, min_leaf=7),
    "mds-classical": mds(method="classical"),
    "mds-metric": mds(method="metric", n_starts=1),
    "mds-nonmetric": mds(method="nonmetric", n_starts=1),
}


def over(condition=lambda analysis: True):
    """Parametrize a test's `analysis` over the entries that meet a condition."""
    chosen = {name: analysis for name, analysis in ANALYSES.items() if condition(analysis)}
    return pytest.mark.parametrize("analysis", chosen.values(), ids=chosen)
