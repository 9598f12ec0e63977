"""The kinds of estimator, and a class for each analysis: `LDAEstimator`, `PCAEstimator`, and so on."""

from dataclasses import field, make_dataclass
from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, ClusterMixin, OneToOneFeatureMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted

from mvformula.arrays import Array, Floats, Foreign
from mvformula.data.levels import level_key
from mvformula.errors import DataError, NotApplicableError, OptionError, check_choice, listed
from mvformula.framework.abilities import Classifying, Predicting
from mvformula.framework.estimator.base import Estimator, blank_model, parameter_name
from mvformula.framework.model import ANALYSES
from mvformula.inference.accuracy.confusion import most_probable
from mvformula.inference.capabilities import Transforms

_MOST_GUESSED_CLASSES = 20


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    """Gives the scores of rows."""

    def transform(self, X: Foreign) -> Floats:
        """Return the scores; of an analysis with two sides, those of the right. An incomplete row gives NaN."""
        table, fit = self._table(X), self.results_
        side = {"side": "x"} if "scores_by_side" in fit.model.traits else {}
        return np.array(pd.DataFrame(fit.transform(table, **side)), float)

    def get_feature_names_out(self, input_features: Foreign = None) -> Array:
        """Name the dimensions."""
        check_is_fitted(self)
        # This checks the given names against those of the fit.
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        fit = self.results_
        return np.array(fit.solution.dimensions if isinstance(fit.solution, Transforms) else fit.params.columns, object)

    def _responses(self, y: Foreign) -> list[Foreign]:
        return [column_or_1d(y, warn=True)]

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()
        tags.target_tags.required |= self.analysis.has_left
        return tags


class Clusterer(ClusterMixin, Estimator):  # type: ignore[misc]
    """Finds clusters.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, numbered from 1 as in `results_`; -1 for a row that was left out.
    """

    def fit(self, X: Foreign, y: Foreign = None, sample_weight: Foreign = None) -> Self:
        """Find the clusters; `y` is ignored."""
        sample = super().fit(X, y, sample_weight).results_.rows.sample
        self.labels_ = sample.pad(self.results_.labels).fillna(-1).to_numpy(np.int64, copy=True)
        return self

    def predict(self, X: Foreign) -> Array:
        """Return the cluster with the nearest centre; -1 for an incomplete row."""
        table = self._table(X)
        return np.array(self.results_.predict(table).fillna(-1), np.int64)


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predicts numbers."""

    def predict(self, X: Foreign) -> Floats:
        """Predict the responses, in the shape that `y` had. An incomplete row gives NaN."""
        table = self._table(X)
        predicted = pd.DataFrame(self.results_.predict(table))
        if predicted.shape[1] < np.prod(self._shape):
            raise NotApplicableError(f"Of y, all but {listed(predicted)} is constant or redundant. Leave that out.")
        return np.array(predicted, float).reshape(len(table), *self._shape)

    def _responses(self, y: Foreign) -> list[Foreign]:
        values = check_array(y, dtype=float, ensure_2d=False, input_name="y", estimator=self)
        values = values if "many_responses" in self._model.traits else column_or_1d(values, warn=True)
        self._shape = values.shape[1:]
        return list(values.reshape(len(values), -1).T)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Predicts classes.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted. Lists among the options, such as `priors`, follow this order.
    """

    _takes_gaps = False

    def predict_proba(self, X: Foreign) -> Floats:
        """Return a column for each of `classes_`; 0 for a class whose rows were all left out of the fit."""
        table = self._table(X)
        fitted = self.results_.predict_proba(table)
        places = {level_key(level): place for place, level in enumerate(self.classes_.tolist())}
        proba = np.zeros((len(table), len(places)))
        proba[:, [places[level_key(level)] for level in fitted.columns.tolist()]] = fitted
        return np.where(np.isnan(proba).any(axis=1, keepdims=True), np.nan, proba)

    def predict(self, X: Foreign) -> Array:
        """Return each row's most probable class; a tie goes to the first."""
        proba = self.predict_proba(X)
        if lacking := np.isnan(proba[:, 0]).sum():
            raise DataError(f"X has NaN in {lacking:,} rows, which therefore have no class. Impute or drop them.")
        with np.errstate(divide="ignore"):
            return np.asarray(self.classes_[most_probable(np.log(proba))])

    def _responses(self, y: Foreign) -> list[Foreign]:
        values = column_or_1d(y, warn=True)
        if pd.isna(values).any():
            raise DataError("Input y contains NaN. Drop the rows that have no class.")
        check_classification_targets(values)
        self.classes_, codes = np.unique(values, return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError(f"y has only one class, {listed(self.classes_)}. Two are needed.")
        if len({level_key(level) for level in self.classes_.tolist()} - {None}) < len(self.classes_):
            raise DataError(f"Of the classes {listed(self.classes_)}, some are blank or differ only in spelling.")
        return [pd.Categorical.from_codes(codes, pd.Index(self.classes_.tolist()))]


class ClassifierOrRegressor(Classifier, Regressor):
    """Predicts classes or numbers: as `kind` says, or else as the method needs, or else as `y` is."""

    kind: str | None
    _takes_gaps = True

    @property
    def _stated_kind(self) -> str | None:
        return self.kind or (None if "classes_or_numbers" in self._model.traits else "regressor")

    def _classifies(self) -> bool:
        return hasattr(self, "classes_") if hasattr(self, "results_") else self._stated_kind != "regressor"

    @available_if(_classifies)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Foreign) -> Floats:
        """Return a column for each of `classes_`."""
        return super().predict_proba(X)

    def predict(self, X: Foreign) -> Array:
        """Return each row's class or number."""
        return (Classifier if self._classifies() else Regressor).predict(self, X)

    def score(self, X: Foreign, y: Foreign, sample_weight: Foreign = None) -> float:
        """Return the hit rate, or R²."""
        return float((Classifier if self._classifies() else Regressor).score(self, X, y, sample_weight))

    def _responses(self, y: Foreign) -> list[Foreign]:
        check_choice("kind", self.kind, (None, "classifier", "regressor"))
        self.__dict__.pop("classes_", None)
        kind = self._stated_kind or _kind_of(y)
        return super()._responses(y) if kind == "classifier" else super(Classifier, self)._responses(y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._classifies():
            tags.regressor_tags = None
        else:
            tags.estimator_type, tags.classifier_tags = "regressor", None
        return tags


def _kind_of(y: Foreign) -> str:
    """Take fractions for numbers, and anything else for classes, as scikit-learn does."""
    values = np.asarray(y)
    if values.dtype.kind not in "fiu" or isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return "classifier"
    if not np.isfinite(values).all() or type_of_target(values).startswith("continuous"):
        return "regressor"
    if (count := len(np.unique(values))) > _MOST_GUESSED_CLASSES:
        raise OptionError(f"y holds {count:,} different whole numbers. Pass kind='regressor' or kind='classifier'.")
    return "classifier"


@cache
def estimator_class(name: str) -> type[Estimator]:
    """Make an analysis's class, whose constructor takes the formula and each option, as scikit-learn expects."""
    analysis = ANALYSES[name]
    results, defaults = analysis.results, {"formula": "~ ."} | analysis.defaults()
    assert isinstance(results, type)
    bases: list[type] = [Transformer] if hasattr(results, "transform") else []
    traits = blank_model(analysis, {}).traits
    if "clusters" in traits:
        bases = [Clusterer]
    elif "classes_or_numbers" in traits:
        bases, defaults["kind"] = [ClassifierOrRegressor], None
    elif issubclass(results, Predicting):
        bases.insert(0, Classifier if issubclass(results, Classifying) else Regressor)
    if not bases:
        raise NotApplicableError(f"{name} neither predicts nor transforms, so it makes no estimator.")
    parameters = [
        (parameter_name(key), object, field(default=value, kw_only=key != "formula")) for key, value in defaults.items()
    ]
    title, own = f"{analysis.__name__}Estimator", {"analysis": analysis, "__doc__": analysis.__doc__}
    made = make_dataclass(title, parameters, bases=tuple(bases), namespace=own, eq=False, repr=False)
    made.__module__ = __name__
    return made


def __getattr__(name: str) -> type[Estimator]:
    """Find an analysis's class by its name, as a pickle does."""
    for key, analysis in ANALYSES.items():
        if name == f"{analysis.__name__}Estimator":
            return estimator_class(key)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
