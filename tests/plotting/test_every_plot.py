"""Every kind of plot of every analysis fits its page or its subplot, and can be read there."""

import re

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.colors import to_rgb

from mvformula.plotting import ink, lettering
from tests.contract.analyses import over
from tests.plotting.support import drawn_texts, faults, words
from tests.support import plot_kinds

every = over()
# These show only dimensions, distances, sizes or rates, or rows by their own labels.
WITHOUT_VARIABLES = {
    "roc",
    "distances",
    "null",
    "scree",
    "scores",
    "outliers",
    "shepard",
    "stress",
    "cp",
    "dendrogram",
    "choices",
    "silhouette",
}


def long_labels(analysis):
    has_font = len(lettering.families()) > len(plt.rcParams["font.family"])
    texts = ["How strongly the respondent agrees with it", "あなたは普段の生活の中で、どの程度これに当てはまりますか"]
    columns = enumerate(analysis.data().columns)
    return {name: f"LBL {texts[k % 2 * has_font]} {k}" for k, name in columns}


@every
def test_fits_a_dark_page_with_long_labels(analysis):
    res = analysis.fit().with_labels(long_labels(analysis))
    raw = re.compile("|".join([r"\[T\.", r"C\(", *(rf"\b{name}\b" for name in analysis.numeric), "region"]))
    for kind in plot_kinds(res):
        with plt.style.context("dark_background"):
            figure = res.plot(kind).figure
        assert np.all(figure.get_size_inches() <= (6.5 + 1e-9, 8 + 1e-9)), kind
        assert faults(figure) == [], kind
        assert not raw.search(text := words(figure)), kind
        assert (
            "LBL" in text
            or kind in WITHOUT_VARIABLES
            or (kind == "map" and hasattr(res, "stress"))
            or kind == "variates"
        )
        # Only the values in a heat map stand on a fill of their own.
        inked = [
            text for text in drawn_texts(figure) if not (text.axes and text.axes.images and text in text.axes.texts)
        ]
        assert min(ink.lightness(to_rgb(text.get_color())) for text in inked) > 0.5, kind
        plt.close(figure)


@every
def test_keeps_to_its_cell_of_a_grid(analysis):
    res = analysis.fit()
    for kind in plot_kinds(res):
        figure, grid = plt.subplots(2, 2, figsize=(7.5, 7))
        for other in grid.flat[1:]:
            other.set_axis_off()
        ax = res.plot(kind, ax=grid[0, 0])
        assert faults(figure) == [], kind
        whole = ax.get_tightbbox().transformed(figure.transFigure.inverted())
        assert whole.x1 < grid[0, 1].get_position().x0, kind
        assert whole.y0 > grid[1, 0].get_position().y1, kind
        plt.close(figure)
