"""Each fit beside its peers. Our time runs from the frame and the formula; a peer gets ready arrays where it can."""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets, decomposition, manifold, preprocessing, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import mvformula as mv
from benchmarks.inputs import MILLION, continuous, measures, side, survey, words
from benchmarks.rscript import in_r
from benchmarks.timing import seconds, timed

HEADER = ("Job", "Peer", "Ours", "Peer's", "Ratio", "Goal", "Answers")


def gap(ours, theirs):
    """Describe the largest relative difference, which must be small."""
    largest = np.max(np.abs(np.asarray(ours, dtype=float) / np.asarray(theirs, dtype=float) - 1))
    return f"equal to {max(largest, 1e-15):.0e}" if largest < 1e-4 else f"DIFFER by {largest:.1e}"


def arrays(frame, response="group"):
    return np.ascontiguousarray(frame.drop(columns=response)), frame[response].to_numpy()


def pca():
    frame = measures(MILLION, 50)
    x, _ = arrays(frame)
    ours, fit = timed(lambda: mv.pca("~ . - group", frame).proportion)
    took, peer = timed(lambda: decomposition.PCA().fit(preprocessing.StandardScaler().fit_transform(x)))
    yield "`pca`, 1M x 50", "scikit-learn", ours, took, 3, gap(fit, peer.explained_variance_ratio_)


def cancorr():
    from statsmodels.multivariate.cancorr import CanCorr

    frame = measures(MILLION, 50)
    y, x = (np.ascontiguousarray(half) for half in np.hsplit(arrays(frame)[0], 2))
    ours, fit = timed(lambda: mv.cancorr(f"{side(frame.columns[:25])} ~ . - group", frame).cancorr)
    took, peer = timed(lambda: CanCorr(y, x))
    yield "`cancorr`, 1M x (25 + 25)", "statsmodels", ours, took, 10, gap(fit, peer.cancorr)


def lda():
    frame = measures(MILLION, 50)
    x, group = arrays(frame)
    ours, fit = timed(lambda: mv.lda("group ~ .", frame).proportion)
    took, peer = timed(lambda: LinearDiscriminantAnalysis(solver="eigen").fit(x, group))
    yield "`lda`, 1M x 50, 5 groups", "scikit-learn, eigen", ours, took, 4, gap(fit, peer.explained_variance_ratio_)


def lda_factors():
    frame = words(MILLION)
    factors = frame.filter(like="f")
    ours, fit = timed(lambda: mv.lda("group ~ " + side(f"C({name})" for name in factors), frame).proportion)
    model = LinearDiscriminantAnalysis(solver="eigen")
    took, peer = timed(lambda: model.fit(pd.get_dummies(factors, drop_first=True), frame["group"].to_numpy()))
    answers = gap(fit, peer.explained_variance_ratio_)
    yield "`lda`, 1M rows, 5 text factors", "`get_dummies`, scikit-learn", ours, took, 4, answers


def lda_small():
    for p in (5, 50):
        frame = measures(200, p, groups=3)
        x, group = arrays(frame)
        ours, fit = timed(lambda frame=frame: mv.lda("group ~ .", frame))
        took, peer = timed(lambda x=x, group=group: LinearDiscriminantAnalysis().fit(x, group))
        yield f"`lda`, 200 x {p}", "scikit-learn", ours, took, 1, gap(fit.proportion, peer.explained_variance_ratio_)


def manova():
    from statsmodels.multivariate.manova import MANOVA

    frame = measures(MILLION, 10)
    y, group = arrays(frame)
    x, hypothesis = np.column_stack([np.ones(len(y)), np.eye(5)[group, 1:]]), [("group", np.eye(5)[1:])]
    ours, fit = timed(lambda: mv.manova(". ~ C(group)", frame).mv_test())
    took, peer = timed(lambda: MANOVA(y, x).mv_test(hypothesis))
    yield "`manova`, 1M x 10", "statsmodels", ours, took, 4, gap(fit["value"], peer.results["group"]["stat"]["Value"])


def cart():
    for name, frame, depth, goal in (
        ("1M x 12 items", survey(MILLION), 6, 4),
        ("200k x 20", continuous(200_000), 8, 3),
    ):
        x, y = arrays(frame, "y")
        x = np.asfortranarray(x, dtype=np.float32)
        model = tree.DecisionTreeRegressor(max_depth=depth, min_samples_split=20, min_samples_leaf=7)
        ours, fit = timed(lambda frame=frame, depth=depth: mv.tree("y ~ .", frame, "cart", cp=0, max_depth=depth), 4)
        took, peer = timed(lambda model=model, x=x, y=y: model.fit(x, y), 4)
        yield f"`cart`, {name}, depth {depth}", "scikit-learn", ours, took, goal, gap(fit.rsquared, peer.score(x, y))
        if depth == 6:
            ours, _ = timed(lambda frame=frame: mv.tree("y ~ .", frame))
            yield f"`ftest`, {name}", "the same tree", ours, took, goal, "another method"


def chaid():
    with warnings.catch_warnings(action="ignore"):
        import CHAID

    frame = survey(200_000)
    frame["y"] = np.where(frame["y"] > frame["y"].median(), "high", "low")
    kinds = dict.fromkeys(frame.columns[:-1], "ordinal")

    def peer_fit():
        grown = CHAID.Tree.from_pandas_df(
            frame, kinds, "y", max_depth=3, min_parent_node_size=100, min_child_node_size=50
        )
        grown.build_tree()
        return grown

    ours, fit = timed(lambda: mv.tree("y ~ .", frame, "chaid"))
    took, peer = timed(peer_fit)
    answers = "root " + gap(fit.nodes["statistic"].iloc[0], peer.tree_store[0].split.score)
    yield "`chaid`, 200k x 12", "`CHAID`", ours, took, 4, answers


def classical():
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    frame = measures(5_000, 20)
    matrix = DistanceMatrix(pdist(arrays(frame)[0], "cityblock"))
    ours, fit = timed(lambda: mv.mds("~ . - group", frame, method="classical", metric="cityblock").eigenvalues)
    with warnings.catch_warnings(action="ignore"):
        took, peer = timed(lambda: pcoa(matrix, "eigh", 2))
    yield "classical `mds`, 5,000 points", "scikit-bio", ours, took, 10, gap(fit, peer.eigvals[:2])


def stress(given, points, monotone):
    distances = pdist(points)
    if monotone:
        distances = distances[np.lexsort((distances, given))]
    fitted = isotonic_regression(distances).x if monotone else given * (given @ distances) / (given @ given)
    return np.sqrt(np.sum((distances - fitted) ** 2) / np.sum(distances**2))


def smacof():
    import s_gd2

    frame = pd.DataFrame(datasets.load_digits().data[:1_000]).add_prefix("pixel")
    given = pdist(frame)
    for method in ("metric", "nonmetric"):
        ours, fit = timed(lambda method=method: mv.mds("~ .", frame, method=method, n_starts=1).points)
        if method == "metric":
            peers = {"`s_gd2`": (5, timed(lambda: s_gd2.mds_direct(1_000, given, np.ones_like(given), random_seed=0)))}
        else:
            setup = "library(vegan); d <- dist(x); start <- cmdscale(d)"
            peers = {"R's `monoMDS`": (3, in_r(setup, "monoMDS(d, start)", "t(fit$points)", x=frame))}
        start = decomposition.PCA(2).fit_transform(frame)
        options = {"metric": method == "metric", "init": start, "n_init": 1}
        peers["scikit-learn"] = None, timed(lambda options=options: manifold.smacof(squareform(given), **options)[0])
        for name, (goal, result) in peers.items():
            if result:
                both = (stress(given, np.reshape(points, (-1, 2)), method != "metric") for points in (fit, result[1]))
                yield (
                    f"{method} `mds`, 1,000 digits",
                    name,
                    ours,
                    result[0],
                    goal,
                    "stress {:.4f}, {:.4f}".format(*both),
                )


JOBS = (pca, cancorr, lda, lda_factors, lda_small, manova, cart, chaid, classical, smacof)


def rows(only):
    for job in JOBS:
        for name, peer, ours, theirs, goal, answers in job() if only in job.__name__ else ():
            yield name, peer, seconds(ours), seconds(theirs), f"{theirs / ours:.1f}", str(goal or ""), answers
