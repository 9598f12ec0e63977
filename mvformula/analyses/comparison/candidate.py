"""What `compare` needs of a fit, whoever made it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvformula.analyses.manova.regression import RegressionResults
from mvformula.analyses.mds.results import MDSResults
from mvformula.data.labels import PointLabels
from mvformula.data.source import WEIGHTS
from mvformula.design.rows import Rows
from mvformula.framework.abilities import Predicting
from mvformula.framework.options import Options
from mvformula.framework.printout import Compared
from mvformula.framework.results import Results
from mvformula.inference.validation.validator import Validator
from mvformula.locale import Wording, say
from mvformula.locale.names import Glossary

_LONGEST_FORMULA = 300


class Outline(NamedTuple):
    """The `title` of a fit's analysis, and its `terms`."""

    title: Wording
    terms: list[str]

    @classmethod
    def of(cls, fit: Results[Options, object]) -> "Outline":
        """Outline one of our own fits."""
        formula = fit.design.formula
        return cls(fit.printout.title, list(map(formula.label, formula.right)))


class Candidate(NamedTuple):
    """One of the fits. Its `validator` is made on demand, and is None if it predicts nothing. A map has `points`.

    Attributes
    ----------
    spare : mapping
        More measures, which are shown only where another fit has them.
    withholds : bool
        Whether measures were left out because they misread sampling weights.
    """

    description: Wording
    outline: Outline
    rows: Rows
    glossary: Glossary
    measures: Mapping[str, float]
    compared: Compared
    validator: Callable[[], Validator] | None
    points: PointLabels | None = None
    spare: Mapping[str, float] = {}
    withholds: bool = False


def candidate_of(fit: Results[Options, object]) -> Candidate:
    """Read one of our own fits."""
    printout, asked = fit.printout, fit.options.as_dict()
    options = {
        name: asked[name]
        for name, default in fit.options.defaults().items()
        if np.isscalar(asked[name]) and asked[name] not in (default, WEIGHTS)
    }
    return Candidate(
        described(printout.title, fit.formula, options),
        Outline.of(fit),
        fit.rows,
        fit.design.glossary,
        {"nobs": fit.nobs, **printout.measures()},
        printout.compared() or coefficients(pd.DataFrame(fit.params)),
        (lambda: fit.validator) if isinstance(fit, Predicting) else None,
        fit.roster if isinstance(fit, MDSResults) else None,
        _as_of_ols(fit),
    )


def _as_of_ols(fit: object) -> dict[str, float]:
    """Return the measures that a regression of one response shares with statsmodels' OLS."""
    if not isinstance(fit, RegressionResults) or not isinstance(adjusted := fit.rsquared_adj, float):
        return {}
    return {"rsquared_adj": adjusted, "loglik": fit.llf, "aic": fit.aic, "bic": fit.bic}


def coefficients(params: pd.DataFrame) -> Compared:
    """Offer a regression's coefficients, a column for each response."""
    return Compared("Coefficients", say("compare.coefficients"), params)


def described(title: Wording, formula: str, options: Mapping[str, object]) -> Wording:
    """Name an analysis, with its formula and the options that are not the defaults."""
    fit = say("compare.fit", title=title, formula=formula[:_LONGEST_FORMULA]) if formula else title
    # The kind of weights has a line of its own.
    given = [
        say("compare.weighted_by", column=value) if name == "weights" else f"{name}={value!s}"
        for name, value in options.items()
        if name != "weight_type"
    ]
    return say("compare.fit_with_options", fit=fit, options=given) if given else fit
