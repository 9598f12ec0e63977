"""What every estimator does: turn scikit-learn's `X`, `y` and `sample_weight` into a formula and a table."""

from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from mvformula.arrays import Foreign
from mvformula.data.frames import snapshot
from mvformula.design.design import Design
from mvformula.design.reading import RowCounts
from mvformula.design.rows import Rows
from mvformula.design.weight_scale import WeightType
from mvformula.errors import FormulaError, OptionError, quote
from mvformula.formula.terms import Formula
from mvformula.formula.tokens import tokenize
from mvformula.formula.variables import Variable
from mvformula.framework.estimator.variables import CallerVariables
from mvformula.framework.model import Model

_PLAIN = Formula([("y",)], [("x",)], [], {name: Variable.of_column(name) for name in "yx"})
_METHODS = ("fit", "predict", "score", "transform")


def parameter_name(option: str) -> str:
    """Name an option's parameter. That is an attribute, so it must not pass for one of scikit-learn's methods."""
    return f"{option}_option" if option in _METHODS else option


class Estimator(BaseEstimator):  # type: ignore[misc]
    """An analysis whose options are parameters.

    Attributes
    ----------
    results_ : Results
        The fit.
    """

    analysis: ClassVar[type[Model[Foreign, Foreign]]]
    formula: str
    _variables = CallerVariables()
    _takes_gaps = True

    def with_caller_variables(self) -> Self:
        """Keep what the formula, and any covariates, name of the caller's."""
        covariates = self._model.covariates()
        formulas = [self._right_side(), *([covariates] if isinstance(covariates, str) else [])]
        self._variables = CallerVariables.named_in(formulas)
        return self

    def set_params(self, **params: Foreign) -> Self:
        """Set the formula or options. Their values are checked by `fit`."""
        if "data" in params:
            raise OptionError("An estimator has no option 'data'. Pass the table to fit(X, y).")
        params = {parameter_name(name) if name in self.analysis.defaults() else name: params[name] for name in params}
        self.analysis.check_names(params.keys() - self.get_params(deep=False).keys())
        self.__dict__.update(params)
        return self

    def fit(self, X: Foreign, y: Foreign = None, sample_weight: Foreign = None) -> Self:
        """Fit the analysis. The rows of `X`, `y` and `sample_weight` are matched by position."""
        self.__dict__.pop("results_", None)
        table, options = self._table(X, reset=True), self._options
        if sample_weight is not None:
            if options["weights"] is not None:
                raise OptionError("Give weights or sample_weight, not both.")
            options["weights"] = np.asarray(sample_weight)
        if options["weights"] is None and options["weight_type"] in get_args(WeightType):
            # One estimator may be fitted with and without sample_weight.
            options["weight_type"] = None
        responses: dict[str, Foreign] = {}
        if self.__sklearn_tags__().target_tags.required:
            if y is None:
                raise OptionError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
            columns = self._responses(y)
            check_consistent_length(table, *columns)
            responses = _named(columns, y, table)
        formula = f"{' + '.join(map(quote, responses))} ~ {self._right_side()}".strip()
        for name, values in responses.items():
            table[name] = values
        self.results_ = self.analysis.from_formula(formula, table, eval_env=self._variables.values, **options).fit()
        return self

    @property
    def _options(self) -> dict[str, Foreign]:
        return {name: vars(self)[parameter_name(name)] for name in self.analysis.defaults()}

    @property
    def _model(self) -> Model[Foreign, Foreign]:
        return blank_model(self.analysis, self._options)

    def _responses(self, y: Foreign) -> list[Foreign]:
        """Read `y`, as a vector for each response."""
        raise NotImplementedError

    def _right_side(self) -> str:
        if not isinstance(self.formula, str):
            raise FormulaError(f"The formula is text, such as '~ a + C(b)'; got {type(self.formula).__name__}.")
        tokens = tokenize(self.formula, (), ())
        if any(token.is_operator("~") and before.kind != "operator" for before, token in pairwise(tokens)):
            raise FormulaError(
                f"The response is the y of fit(X, y), so write the right side alone, as in '~ a + C(b)'; got "
                f"'{self.formula}'."
            )
        return self.formula[tokens[0].end :].strip() if tokens and tokens[0].is_operator("~") else self.formula

    def _table(self, X: Foreign, reset: bool = False) -> pd.DataFrame:
        """Read `X` as a frame of our own, with the names that its columns had in the fit."""
        if not reset:
            check_is_fitted(self)
        if hasattr(X, "columns"):
            table = snapshot(X)
        else:
            # A list of lists keeps each cell's type, where an array would make text of them all.
            cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = check_array(cells, dtype=None, ensure_all_finite=False, ensure_min_samples=1 + reset, estimator=self)
            table = pd.DataFrame(X, copy=True).infer_objects()
        validate_data(self, table, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(table.shape[1])])
        return table.set_axis(list(names), axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "results_")

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        twin.__dict__["_variables"] = self._variables
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags, model = super().__sklearn_tags__(), self._model
        tags.input_tags.allow_nan = self._takes_gaps and model.missing != "raise"
        tags.input_tags.categorical = "x" in model.roles(_PLAIN).factors
        tags.target_tags.multi_output = "many_responses" in model.traits
        return tags


def blank_model(analysis: type[Model[Foreign, Foreign]], options: Mapping[str, object]) -> Model[Foreign, Foreign]:
    """Make a model without data, to ask how it would read some."""
    return analysis.assembled(Rows(Design(_PLAIN, {}, RowCounts(), frozenset(), None, {})), options)


def _named(columns: list[Foreign], y: Foreign, table: pd.DataFrame) -> dict[str, Foreign]:
    """Name the responses as `y` does. A column of `X` that is the response itself gives way, so `.` cannot take it."""
    given = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)] * len(columns)
    named: dict[str, Foreign] = {}
    for place, (own, values) in enumerate(zip(given, columns, strict=True)):
        name = own if isinstance(own, str) and own else "y" if len(columns) == 1 else f"y{place}"
        while name in named or (name in table and not (name == own and _are_equal(table[name], values))):
            name += "_"
        named[name] = values
    return named


def _are_equal(column: Foreign, values: Foreign) -> bool:
    return bool(column.notna().all()) and np.array_equal(np.asarray(column, object), np.asarray(values, object))
