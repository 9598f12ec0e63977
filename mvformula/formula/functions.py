"""The functions that a formula can call without importing them."""

import numpy as np
import pandas as pd
import patsy

from mvformula.arrays import Foreign
from mvformula.formula.transforms import LEARNERS


def _identity(x: Foreign) -> Foreign:
    return x


def _log(x: Foreign, base: float = np.e) -> Foreign:
    return np.log(x) / np.log(base)


def _vector(*values: Foreign) -> list[Foreign]:
    return list(values)


FACTOR_MARKS = ("C", "factor", "as.factor", "ordered")

R_EQUIVALENTS = {
    "relevel": "C(x, Treatment('level'))",
    "cut": "pd.cut(x, [0, 10, 20])",
    "mean": "center(x), or x.mean()",
    "sd": "scale(x), or x.std()",
    "as.numeric": "pd.to_numeric(x), or x.map({'low': 1, 'high': 2})",
    "ns": "cr(x, df=4)",
    "Condition": "the covariates apart from the formula, as in rda(..., partial='x + z')",
}

FUNCTIONS: dict[str, Foreign] = {
    **{name: getattr(np, name) for name in ("exp", "sqrt", "log2", "log10", "log1p", "sin", "cos", "floor")},
    **{name: getattr(patsy, name) for name in ("bs", "cr", "cc", "te", "Treatment", "Sum", "Helmert", "Diff", "Poly")},
    "ContrastMatrix": patsy.ContrastMatrix,
    "I": _identity,
    "c": _vector,
    "log": _log,
    "ifelse": np.where,
    "is.na": pd.isna,
    **{learner.__name__: learner for learner in LEARNERS},
    "TRUE": True,
    "FALSE": False,
    "np": np,
    "pd": pd,
}
