"""What distances and maps print."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from mvformula.errors import NotApplicableError
from tests.analyses.printing import assert_all_labelled, assert_same_report_when_loaded, assert_says
from tests.support import assert_close, assert_same, load

ARRESTS, ROADS = load("usarrests"), mv.as_distance(load("eurodist"))
GAPPY = ARRESTS.iloc[:14].assign(murder=ARRESTS.murder.iloc[2:14])
FITS = {
    "formula": lambda: mv.mds("~ .", GAPPY, method="nonmetric", metric="braycurtis"),
    "measured": lambda: mv.mds(mv.distance("~ .", GAPPY, standardize=True), method="classical"),
    "given": lambda: mv.mds(ROADS, method="classical", add="cailliez"),
}


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_loaded_fit_reports_the_same(fit, tmp_path):
    assert_same_report_when_loaded(fit(), tmp_path)


@pytest.mark.parametrize("name", ["formula", "measured"])
def test_labels_and_dropped_rows(name):
    res = FITS[name]()
    assert_all_labelled(res, [*ARRESTS.columns, "state"])
    assert res.report().count("Of the 14 rows, 2 (14.3%) were excluded") == 1


def test_the_report_says_how_the_map_was_made():
    res = FITS["formula"]()
    assert_says(res.report(), "4 variables by Bray–Curtis", "primary approach", f"from {res.n_best} of 20 starting")
    assert_says(FITS["given"]().report(), "Cailliez's correction")


def test_stress_is_stated_and_not_graded():
    res = mv.mds("~ .", ARRESTS.iloc[:10], method="nonmetric", standardize=True, metric="cityblock")
    assert res.report().endswith("Kruskal's stress-1 was .118, R² = .90.")
    assert "poor" not in f"{res.summary()} {res.diagnostics().loc['stress', 'note']}".lower()
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12))).add_prefix("x")
    assert_says(mv.mds("~ .", noise).report(), "A stress over .20", "grows with the number of points")


def test_doubts_are_reported_without_options():
    report = mv.mds(ROADS, max_iter=1, n_starts=1).report()
    assert ("did not converge" in report, "max_iter" in report) == (True, False)


def test_principal_coordinates_have_their_shares():
    res = FITS["measured"]()
    shares = mv.pca("~ .", GAPPY).proportion.iloc[:2]
    assert_close(res.tables["eigenvalues"]["proportion"], shares)
    assert_says(res.report(), "{:.1%} and {:.1%} of the variance".format(*shares))
    roads = mv.mds(ROADS, method="classical")
    assert_close(roads.tables["eigenvalues"]["cumulative"].iloc[-1], roads.gof["positive"])
    assert_says(roads.report(), "of the sum of the positive eigenvalues")


def test_a_label_stays_off_a_point():
    data = ARRESTS.iloc[:10].rename(index={"Alaska": "murder"})
    labels = {"murder": "Killings"}
    for printed in (mv.distance("~ .", data), res := mv.mds("~ .", data), res.procrustes(res)):
        text = str(printed.summary(labels=labels))
        assert ("murder" in text, "Killings" in text) == (True, False)


def test_fitted_variables_join_the_summary():
    res = mv.mds("~ .", ARRESTS.iloc[:10]).with_labels({"murder": "Killings"})
    for arrows in (True, "~ murder + assault + urban_pop + rape", res.fit_variables()):
        summary = res.summary(arrows=arrows, tables="arrows")
        assert_same(res.fit_variables(), summary.tables[0])
        assert_says(summary, "Killings", "Dimension 2", "R²")


def test_a_target_takes_the_labels_of_the_fit():
    cities = load("japan_cities").set_index("都市")[["lon", "lat"]]
    laid = mv.mds("~ .", cities).with_labels({"lon": "Longitude"}).procrustes(cities)
    assert "Longitude" in str(laid.summary())
    assert laid.plot(lang="en").get_xlabel() == "Longitude"


def test_mahalanobis_distances_have_no_permutation_test():
    measured = mv.distance("~ .", ARRESTS, metric="mahalanobis")
    for res in (mv.mds("~ .", ARRESTS, metric="mahalanobis", n_starts=1), mv.mds(measured, method="classical")):
        with pytest.raises(NotApplicableError, match="removed them already"):
            res.permutation_test()
