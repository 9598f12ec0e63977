"""Put a call through everything that a user asks of it, and collect what goes wrong."""

import warnings

import numpy as np

import mvformula as mv

MAIN_RESULTS = {
    "cancorr": ["cancorr", "x_coef", "y_coef", "x_loadings", "x_scores", "y_scores"],
    "lda": ["eigenvalues", "coef", "structure", "scores", "classification_functions", "hit_rate"],
    "qda": ["means", "distances", "hit_rate"],
    "manova": ["params", "resid"],
    "quant1": ["category_scores", "rsquared", "ranges"],
    "quant2": ["category_scores", "correlation_ratio", "scores", "hit_rate"],
    "quant3": ["eigenvalues", "category_scores", "scores"],
    "pca": ["eigenvalues", "proportion", "eigenvectors", "scores"],
    "factor": ["loadings", "uniqueness", "scores"],
    "pcr": ["params", "rsquared"],
    "tree": ["importance", "n_leaves"],
    "distance": ["condensed"],
    "mds": ["points", "stress"],
}


def assert_finite(values):
    assert np.isfinite(np.asarray(values, dtype=float)).all(), "not finite"


def assert_probabilities(values):
    assert ((values >= 0) & (values <= 1)).to_numpy().all(), "not probabilities"


def assert_row_for_row(output, data):
    for part in output if isinstance(output, tuple) else [output]:
        assert len(part) == len(data), "not one row for each"


def steps(call, res):
    """Name each thing to ask of a fit."""
    asked = {name: lambda name=name: assert_finite(getattr(res, name)) for name in MAIN_RESULTS[call.function]}
    asked["summary"] = lambda: ((summary := res.summary()).as_text(), summary.as_html())
    if call.function == "distance":
        if call.options["metric"] == "gower":  # Two rows with no cell in common have no distance.
            asked["condensed"] = lambda: assert_finite(res.condensed[~np.isnan(res.condensed)])
        return asked
    asked |= {name: getattr(res, name) for name in ("diagnostics", "tidy", "glance", "report")}
    asked["tables"] = lambda: res.tables
    asked["tests"] = lambda: assert_probabilities(res.tests["pvalue"].dropna())
    asked["augment"] = lambda: assert_row_for_row(res.augment(), call.data)
    for name in ("predict", "predict_proba", "transform"):
        if hasattr(res, name):
            asked[name] = lambda name=name: assert_row_for_row(getattr(res, name)(call.data), call.data)
    if hasattr(res, "predict_proba"):
        asked["posteriors"] = lambda: assert_probabilities(res.predict_proba())
    return asked


def faults(call, steps=steps):
    """Return the fit, if any, and by step each error or numerical warning that is not the package's own."""
    found = {}

    def attempt(name, action):
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("ignore", mv.DataWarning)
            try:
                return action()
            except mv.MVFormulaError:
                pass
            except Exception as error:
                found[name] = error
        return None

    res = attempt("fit", call.fit)
    if res is not None:
        for name, action in steps(call, res).items():
            attempt(name, action)
    return res, found
