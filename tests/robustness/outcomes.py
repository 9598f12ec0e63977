"""Put a call through everything that a user asks of it, and collect what goes wrong."""

import warnings

import numpy as np
from matplotlib import pyplot as plt

import mvformula as mv
from tests.robustness.generated import FITS, UNKNOWN
from tests.support import plot_kinds

MAIN_RESULTS = {
    "rda": ["eigenvalues", "loadings", "arrows", "scores", "site_scores"],
    "cancorr": ["cancorr", "x_coef", "y_coef", "x_loadings", "x_scores", "y_scores"],
    "lda": ["eigenvalues", "coef", "structure", "scores", "classification_functions", "hit_rate"],
    "qda": ["means", "distances", "hit_rate"],
    "manova": ["params", "resid"],
    "repeated": ["params", "resid"],
    "quant1": ["category_scores", "rsquared", "ranges"],
    "quant2": ["category_scores", "correlation_ratio", "scores", "hit_rate"],
    "quant3": ["eigenvalues", "category_scores", "scores"],
    "pca": ["eigenvalues", "proportion", "eigenvectors", "scores"],
    "factor": ["loadings", "uniqueness", "scores"],
    "pcr": ["params", "rsquared"],
    "tree": ["importance", "n_leaves"],
    "distance": ["condensed"],
    "mds": ["points", "stress"],
    "cluster": ["labels", "sizes", "silhouette", "within_ss", "explained"],
    "mantel": ["null"],
    "permanova": ["principal"],
    "ca": ["eigenvalues", "row_coords", "col_coords"],
    "reliability": ["alpha", "scores"],
}


def assert_finite(values):
    assert np.isfinite(np.asarray(values, dtype=float)).all(), "not finite"


def assert_probabilities(values):
    assert ((values >= 0) & (values <= 1)).to_numpy().all(), "not probabilities"


def assert_row_for_row(output, data):
    for part in output if isinstance(output, tuple) else [output]:
        assert len(part) == len(data), "not one row for each"


def assert_drawn(ax):
    ax.figure.draw_without_rendering()
    assert ax.has_data() or ax.texts, "nothing drawn"


def steps(call, res):
    """Name each thing to ask of a fit."""
    asked = {name: lambda name=name: assert_finite(getattr(res, name)) for name in MAIN_RESULTS[call.function]}
    asked["summary"] = lambda: ((summary := res.summary()).as_text(), summary.as_html())
    if call.function == "distance":
        if call.options["metric"] == "gower":  # Two rows with no cell in common have no distance.
            asked["condensed"] = lambda: assert_finite(res.condensed[~np.isnan(res.condensed)])
        return asked | {"plot": lambda: assert_drawn(res.plot())}
    if call.options.get("binary"):  # A row with no tick has no score.
        ticked = res.model.exog.any(axis=1)
        asked["scores"] = lambda: assert_finite(res.scores[ticked])
    asked |= {name: getattr(res, name) for name in ("diagnostics", "tidy", "glance", "report")}
    asked["tables"] = lambda: res.tables
    asked["tests"] = lambda: assert_probabilities(res.tests["pvalue"].dropna())
    asked["augment"] = lambda: assert_row_for_row(res.augment(), call.data)
    for name in ("predict", "predict_proba", "transform"):
        if hasattr(type(res), name):
            asked[name] = lambda name=name: assert_row_for_row(getattr(res, name)(call.data), call.data)
    if "predict_proba" in asked:
        asked["posteriors"] = lambda: assert_probabilities(res.predict_proba())
    return asked | {f"plot {kind}": lambda kind=kind: assert_drawn(res.plot(kind)) for kind in plot_kinds(res)}


def refusals(call, res):
    """Return the steps that this kind of fit does not have, with what each refusal must say."""
    named = dict(call.refusals)
    if call.function in ("pca", "factor", "quant3", "mds", "ca", "reliability", "mantel", "permanova"):
        named["predict"] = ["predicts nothing"]
    if call.function == "tree" and not hasattr(res, "confusion"):
        named |= dict.fromkeys(["predict_proba", "posteriors"], ("needs classes",))
    if call.function in ("pca", "factor") and res.loadings.shape[1] == 1:
        named["plot scores"] = ["needs 2 dimensions"]
    if call.function == "reliability" and len(res.items) == 2:
        named["plot dropped"] = ["one of two items"]
    if call.function == "permanova" and not res.hypotheses.factor_terms:
        named["plot dispersion"] = ["needs groups"]
    if call.function == "manova" and not res.hypotheses.factor_terms:
        named["plot means"] = named["plot interaction"] = ["Means belong to factors"]
    return named


def attempt(action, expected):
    """Return what the action gives, and how that falls short: `expected` is FITS, UNKNOWN or a refusal's words."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", mv.DataWarning)
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        try:
            result = action()
        except mv.MVFormulaError as error:
            is_expected = expected is UNKNOWN or (expected is not FITS and all(w in str(error) for w in expected))
            return None, None if is_expected else error
        except Exception as error:
            return None, error
        finally:
            plt.close("all")
    return result, None if expected in (FITS, UNKNOWN) else AssertionError(f"not refused with {expected}")


def faults(call):
    """Return, by step, each error, numerical warning or success that the call did not announce."""
    res, fault = attempt(call.fit, call.verdict)
    if fault or res is None:
        return {"fit": fault} if fault else {}
    asked, named = steps(call, res), refusals(call, res)
    assert set(call.refusals) <= set(asked), "a refusal is named for a step that does not exist"
    found = {name: attempt(action, named.get(name, FITS))[1] for name, action in asked.items()}
    return {name: fault for name, fault in found.items() if fault}
