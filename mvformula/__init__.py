"""Multivariate analysis by R-style formula."""

from importlib.metadata import version

from mvformula import datasets
from mvformula.base.model import Model
from mvformula.base.results import Results
from mvformula.comparison.compare import Comparison, compare
from mvformula.comparison.nested import anova
from mvformula.components.factor import FactorResults
from mvformula.components.model import PCA, PCR, Factor, factor, pca, pcr
from mvformula.components.pca import PCAResults
from mvformula.components.pcr import PCRResults
from mvformula.correlation.model import CanCorr, cancorr
from mvformula.correlation.results import CanCorrResults
from mvformula.data.published import from_cov
from mvformula.discriminant.lda import LDAResults
from mvformula.discriminant.model import LDA, QDA, lda, qda
from mvformula.discriminant.qda import QDAResults
from mvformula.errors import (
    DataError,
    DataWarning,
    FormulaError,
    MVFormulaError,
    NotApplicableError,
    OptionError,
    TooLargeError,
)
from mvformula.output.summary import Summary
from mvformula.quantification.first import Quant1Results
from mvformula.quantification.model import Quant1, Quant2, Quant3, quant1, quant2, quant3
from mvformula.quantification.second import Quant2Results
from mvformula.quantification.third import Quant3Results
from mvformula.regression.manova import MANOVAResults
from mvformula.regression.model import MANOVA, manova
from mvformula.scaling.distances import Distance, as_distance
from mvformula.scaling.measured import distance
from mvformula.scaling.model import MDS, mds
from mvformula.scaling.results import MDSResults
from mvformula.trees.model import Tree, tree
from mvformula.trees.results import TreeResults

__version__ = version("mvformula")

__all__ = [
    "LDA",
    "MANOVA",
    "MDS",
    "PCA",
    "PCR",
    "QDA",
    "CanCorr",
    "CanCorrResults",
    "Comparison",
    "DataError",
    "DataWarning",
    "Distance",
    "Factor",
    "FactorResults",
    "FormulaError",
    "LDAResults",
    "MANOVAResults",
    "MDSResults",
    "MVFormulaError",
    "Model",
    "NotApplicableError",
    "OptionError",
    "PCAResults",
    "PCRResults",
    "QDAResults",
    "Quant1",
    "Quant1Results",
    "Quant2",
    "Quant2Results",
    "Quant3",
    "Quant3Results",
    "Results",
    "Summary",
    "TooLargeError",
    "Tree",
    "TreeResults",
    "anova",
    "as_distance",
    "cancorr",
    "compare",
    "datasets",
    "distance",
    "factor",
    "from_cov",
    "lda",
    "manova",
    "mds",
    "pca",
    "pcr",
    "qda",
    "quant1",
    "quant2",
    "quant3",
    "tree",
]
