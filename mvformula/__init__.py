"""Multivariate analysis by R-style formula."""

from importlib.metadata import version

from mvformula import datasets
from mvformula.analyses.ca.model import CA, ca
from mvformula.analyses.ca.results import CAResults
from mvformula.analyses.cancorr.model import CanCorr, cancorr
from mvformula.analyses.cancorr.results import CanCorrResults
from mvformula.analyses.cluster.model import Cluster, cluster
from mvformula.analyses.cluster.results import ClusterResults
from mvformula.analyses.comparison.compare import Comparison, compare
from mvformula.analyses.comparison.nested import anova
from mvformula.analyses.components.factor import FactorResults
from mvformula.analyses.components.model import PCA, Factor, factor, pca
from mvformula.analyses.components.pca import PCAResults
from mvformula.analyses.components.pcr.model import PCR, pcr
from mvformula.analyses.components.pcr.results import PCRResults
from mvformula.analyses.corr.model import Corr, corr
from mvformula.analyses.corr.results import CorrResults
from mvformula.analyses.describe.model import Describe, describe
from mvformula.analyses.describe.results import DescribeResults
from mvformula.analyses.discriminant.lda import LDAResults
from mvformula.analyses.discriminant.model import LDA, QDA, lda, qda
from mvformula.analyses.discriminant.qda import QDAResults
from mvformula.analyses.distance.distances import Distance, as_distance
from mvformula.analyses.distance.model import distance
from mvformula.analyses.manova.model import MANOVA, manova
from mvformula.analyses.manova.results import MANOVAResults
from mvformula.analyses.mantel.model import Mantel, mantel
from mvformula.analyses.mantel.results import MantelResults
from mvformula.analyses.mds.model import MDS, mds
from mvformula.analyses.mds.results import MDSResults
from mvformula.analyses.permanova.model import PERMANOVA, permanova
from mvformula.analyses.permanova.results import PERMANOVAResults
from mvformula.analyses.quantification.model import Quant1, Quant2, Quant3, quant1, quant2, quant3
from mvformula.analyses.quantification.results import Quant1Results, Quant2Results, Quant3Results
from mvformula.analyses.rda.model import RDA, rda
from mvformula.analyses.rda.results import RDAResults
from mvformula.analyses.reliability.model import Reliability, reliability
from mvformula.analyses.reliability.results import ReliabilityResults
from mvformula.analyses.reliability.scales import Scales
from mvformula.analyses.repeated.model import Repeated, repeated
from mvformula.analyses.repeated.results import RepeatedResults
from mvformula.analyses.trees.model import Tree, tree
from mvformula.analyses.trees.results import TreeResults
from mvformula.data.published import from_cov
from mvformula.errors import (
    DataError,
    DataWarning,
    FormulaError,
    MVFormulaError,
    NotApplicableError,
    OptionError,
    TooLargeError,
)
from mvformula.framework.estimator.factory import as_estimator
from mvformula.framework.model import Model
from mvformula.framework.results import Results, load
from mvformula.inference.accuracy.roc_pairs import roc_test
from mvformula.output.defaults import options
from mvformula.output.document import Document
from mvformula.output.frames import table
from mvformula.output.summary import Summary

__version__ = version("mvformula")

__all__ = [
    "CA",
    "LDA",
    "MANOVA",
    "MDS",
    "PCA",
    "PCR",
    "PERMANOVA",
    "QDA",
    "RDA",
    "CAResults",
    "CanCorr",
    "CanCorrResults",
    "Cluster",
    "ClusterResults",
    "Comparison",
    "Corr",
    "CorrResults",
    "DataError",
    "DataWarning",
    "Describe",
    "DescribeResults",
    "Distance",
    "Document",
    "Factor",
    "FactorResults",
    "FormulaError",
    "LDAResults",
    "MANOVAResults",
    "MDSResults",
    "MVFormulaError",
    "Mantel",
    "MantelResults",
    "Model",
    "NotApplicableError",
    "OptionError",
    "PCAResults",
    "PCRResults",
    "PERMANOVAResults",
    "QDAResults",
    "Quant1",
    "Quant1Results",
    "Quant2",
    "Quant2Results",
    "Quant3",
    "Quant3Results",
    "RDAResults",
    "Reliability",
    "ReliabilityResults",
    "Repeated",
    "RepeatedResults",
    "Results",
    "Scales",
    "Summary",
    "TooLargeError",
    "Tree",
    "TreeResults",
    "anova",
    "as_distance",
    "as_estimator",
    "ca",
    "cancorr",
    "cluster",
    "compare",
    "corr",
    "datasets",
    "describe",
    "distance",
    "factor",
    "from_cov",
    "lda",
    "load",
    "manova",
    "mantel",
    "mds",
    "options",
    "pca",
    "pcr",
    "permanova",
    "qda",
    "quant1",
    "quant2",
    "quant3",
    "rda",
    "reliability",
    "repeated",
    "roc_test",
    "table",
    "tree",
]
