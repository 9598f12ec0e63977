"""Multivariate analysis by R-style formula."""

from importlib.metadata import version

from mvformula import datasets
from mvformula.base.model import Model
from mvformula.base.results import Results
from mvformula.correlation.model import CanCorr, cancorr
from mvformula.correlation.results import CanCorrResults
from mvformula.discriminant.model import LDA, lda
from mvformula.discriminant.results import LDAResults
from mvformula.errors import (
    DataError,
    DataWarning,
    FormulaError,
    MVFormulaError,
    NotApplicableError,
    OptionError,
    TooLargeError,
)
from mvformula.formula.published import from_cov
from mvformula.output.summary import Summary

__version__ = version("mvformula")

__all__ = [
    "LDA",
    "CanCorr",
    "CanCorrResults",
    "DataError",
    "DataWarning",
    "FormulaError",
    "LDAResults",
    "MVFormulaError",
    "Model",
    "NotApplicableError",
    "OptionError",
    "Results",
    "Summary",
    "TooLargeError",
    "cancorr",
    "datasets",
    "from_cov",
    "lda",
]
