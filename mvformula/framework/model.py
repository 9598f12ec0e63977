"""The base of every model: options, joined to the rows that their formula reads."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from functools import cached_property
from typing import ClassVar, Generic, Literal, ParamSpec, Self, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd
from statsmodels.base import model as statsmodels_base

from mvformula.arrays import Array, Floats, Foreign, Ints
from mvformula.caller import Environment, constructor_call, uses_caller
from mvformula.data.source import WEIGHTS, Source
from mvformula.design.coding import Coding
from mvformula.design.design import Design
from mvformula.design.reading import Request, Roles
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.errors import FormulaError, NotApplicableError, OptionError, listed
from mvformula.formula.terms import Formula, parse, updated
from mvformula.framework.options import Options
from mvformula.framework.printout import Printout, data_facts
from mvformula.inference.capabilities import Classes, Predicts, Quantity, Resamples
from mvformula.output.summary import Fact

S = TypeVar("S")
R = TypeVar("R", covariant=True)
P = ParamSpec("P")

Trait: TypeAlias = Literal["many_responses", "classes_or_numbers", "scores_by_side", "clusters"]

ANALYSES: dict[str, type["Model[Foreign, Foreign]"]] = {}
"""Every model that gives Results, by the name of its function."""

_COMMON_PARAMETERS = """data : DataFrame, polars frame, Arrow table or mapping, optional
    Names that are not its columns are looked up among your variables.
weights : str or array, optional
    A weight for each row, or the column that holds them.
weight_type : {"frequency", "sampling"}, optional
    Frequencies give what repeating the rows gives. With sampling weights each row is one respondent, and their size
    changes nothing. By default, whole weights are frequencies and any others are sampling weights.
missing : {"drop", "raise"}
    What to do with incomplete rows.
eval_env : int or mapping
    Whose variables those are: 0 is the direct caller, and 1 its caller."""


class _Names(list[str]):
    """Names that print as a heading, since statsmodels' `summary_col` makes one of `endog_names`."""

    def __str__(self) -> str:
        return ", ".join(self)


class Model(Options, statsmodels_base.Model, Generic[S, R]):  # type: ignore[misc]
    """An analysis that is ready to be fitted. A subclass owes `solve`, and its `name`, `results` and `printout`.

    Attributes
    ----------
    rows : Rows
        The data. Nothing else in a model or a fit holds any.
    """

    rows: Rows = field(init=False)

    name: ClassVar[str]
    results: ClassVar[Callable[..., object]]
    printout: ClassVar[type[Printout[object]]]
    example: ClassVar[str] = "y ~ a + b"
    """A formula of the shape that this analysis needs."""
    takes_covariance: ClassVar[bool] = False
    takes_dask: ClassVar[bool] = True
    has_left: ClassVar[bool] = True
    """Whether the formula has a left side, which is `y` to scikit-learn."""
    needs_right: ClassVar[bool] = True
    """Whether `y ~ 1` is refused."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "").replace("{common}", _COMMON_PARAMETERS)
        if "name" in vars(cls) and hasattr(cls, "printout"):
            ANALYSES[cls.name] = cls

    def __post_init__(self, data: Foreign, eval_env: Environment) -> None:
        self.check()
        with constructor_call(eval_env):
            rows = self.read(data)
            self.__dict__.update(self.stand_ins(rows), rows=rows)
            # The caller may change a list or a mapping later.
            for name, value in self.as_dict().items():
                if isinstance(value, list | dict | np.ndarray | pd.Series):
                    self.__dict__[name] = copy.copy(value)
            self.check_data(rows)

    def solve(self, rows: Rows) -> S:
        """Find the solution on these rows, which may be the model's own or a resample of them."""
        raise NotImplementedError

    @property
    def traits(self) -> tuple[Trait, ...]:
        """What an estimator must know before there is data, and the capabilities do not tell."""
        return ()

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Return what replaces the options that are data, such as an array of weights, which stay with the rows."""
        return {"weights": rows.design.weights}

    def roles(self, formula: Formula) -> Roles:
        """Say how the variables are to be read."""
        return Roles()

    def covariates(self) -> str | None:
        """Return the variables that an option adds to the formula."""
        return None

    def reserved(self, source: Source) -> list[str]:
        """Name the columns that `.` must leave alone."""
        name = self.weights if pd.api.types.is_scalar(self.weights) else getattr(self.weights, "name", None)
        column = None if name is None else source.find(str(name))
        if column and isinstance(self.weights, pd.Series) and not self.weights.equals(source.peek(column)):
            return []
        return [column] if column else []

    def check_data(self, rows: Rows) -> None:
        """Refuse, or warn of, variables that do not suit the analysis. It runs once, and not for a resample."""

    def refit(self, rows: Rows, fitted: S) -> S:
        """Solve without a fold."""
        return self.solve(rows)

    def leave_one_out(self, fitted: S) -> Callable[[Sample], Floats] | None:
        """Return a way to predict each fitted row as the fit without one case of it would, if any beats refitting."""
        return None

    def resample(self, rows: Rows, fitted: S) -> Mapping[Quantity, Floats]:
        """Return the estimates on a resample."""
        return cast(Resamples, self.solve(rows)).estimates()

    def resample_facts(self, fitted: S) -> Iterable[Fact]:
        """State how each resample is estimated, where the formula does not tell."""
        return ()

    def resampled_groups(self, fitted: S) -> Ints | None:
        """Return each row's group, if resamples should keep the groups' sizes."""
        outcome = fitted.outcome if isinstance(fitted, Predicts) else None
        return outcome.observed(self.rows.sample) if isinstance(outcome, Classes) else None

    def facts(self) -> list[Fact]:
        """State what was analysed, for a summary."""
        return data_facts(self.formula, self.design)

    @cached_property
    def left(self) -> Coding:
        """The columns of the left side."""
        return self.design.code(self.design.formula.left)

    @cached_property
    def right(self) -> Coding:
        """The columns of the right side."""
        return self.design.code(self.design.formula.right)

    @property
    def design(self) -> Design:
        """The variables, with their levels and what their transforms learned."""
        return self.rows.design

    def read(self, data: Foreign) -> Rows:
        """Apply the formula to the data."""
        return Rows.read(*self.request(data))

    def request(self, data: Foreign) -> tuple[Request, Source]:
        """Parse the formula, and say what to read from which table."""
        if not isinstance(self.formula, str):
            raise FormulaError(
                f"The formula comes first, as text such as '{self.example}'; got {type(self.formula).__name__}."
            )
        source = Source.of(data)
        if source.covariance and not self.takes_covariance:
            raise NotApplicableError(f"{type(self).__name__} needs the rows; a covariance matrix is not enough.")
        if source.partitions is not None and not self.takes_dask:
            raise NotApplicableError(
                f"{self.name} needs all rows in memory. Take a sample: data.sample(frac=...).compute()."
            )
        formula = parse(self.formula, source, self.covariates(), self.reserved(source))
        if (self.needs_right and not formula.right) or bool(formula.left) != self.has_left:
            shape = "variables on both sides" if self.has_left else "variables on the right only"
            raise FormulaError(f"This analysis needs {shape}, as in '{self.example}'; got '{self.formula}'.")
        weights = source.adopt_weights(self.weights)
        return Request(formula, self.roles(formula), weights, self.missing, self.weight_type), source

    @uses_caller
    def fit(self) -> R:
        """Fit the model and return its Results."""
        return self.present(self.solve(self.rows))

    def present(self, solution: S) -> R:
        """Return the Results of a solution."""
        return cast(R, type(self).results(self, solution))

    @classmethod
    @uses_caller
    def from_formula(cls, formula: str, data: Foreign = None, *args: Foreign, **options: Foreign) -> Self:
        """Build the model, as statsmodels users do. The options are those of the class."""
        cls.check_names(options)
        positional = [each.name for each in fields(cls) if not each.kw_only] if args else ["formula"]
        if len(args) >= len(positional):
            names = listed([positional[0], "data", *positional[1:]])
            raise OptionError(f"{cls.__name__} takes only {names} by position. Name the other options.")
        return cls(formula, data, *args, **options)

    @classmethod
    def assembled(cls, rows: Rows, options: Mapping[str, object]) -> Self:
        """Make a model of rows that have been read, with no check."""
        model = object.__new__(cls)
        model.__dict__.update(cls.defaults(), **options, rows=rows)
        return model

    def with_options(self, **options: object) -> Self:
        """Return the model on the same rows, with other options of those that do not bear on reading them."""
        model = self.assembled(self.rows, self.as_dict() | options)
        model.check()
        return model

    def with_labels(self, labels: Mapping[str, str]) -> Self:
        """Return the same model, with more printed labels for its variables."""
        model = copy.copy(self)
        model.__dict__["rows"] = self.rows.labelled(labels)
        return model

    def without_rows(self) -> Self:
        """Return the model as it is saved."""
        return self.assembled(Rows(self.design), self.as_dict())

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Read the table afresh: for another formula, in which `.` is the old side, other options or other `data`."""
        self.check_names(options)
        data = options.pop("data", None)
        source, old = self.rows.table_for_refit(data), self.as_dict()
        if self.weights == WEIGHTS and "weights" not in options:
            if not self.rows.are_present:
                raise OptionError("The fit's weights were an array, which went with its rows. Pass weights= too.")
            old["weights"] = self.rows.table_for_refit(None).vectors[WEIGHTS]
        if options.get("weights", old["weights"]) is None:
            old["weight_type"] = None
        elif "weights" not in options and self.design.weight_scale.kind == "sampling":
            # The weights of other rows may all happen to be whole.
            old["weight_type"] = "sampling"
        if formula is not None or source.was_pickled or not (self.rows.are_present or self.design.matrix):
            old["formula"] = updated(self.design.formula, formula or "~ .", source)
        return type(self)(data=source, **old | options)

    def predict(self, params: Foreign = None, exog: Foreign = None) -> Foreign:
        """Fit, and predict for the rows of `exog`. `params` is statsmodels' argument, and must be None."""
        if params is not None:
            raise NotApplicableError("Predictions come from a fit, not from given parameters: use fit().predict(new).")
        return cast(Foreign, self.fit()).predict(exog)

    @property
    def endog(self) -> Array:
        """The design matrix of the left side, built on demand."""
        return self.rows.sample.matrix(self.left)

    @property
    def exog(self) -> Floats:
        """The design matrix of the right side, without an intercept, built on demand."""
        return self.rows.sample.matrix(self.right)

    @property
    def endog_names(self) -> list[str]:
        """The columns of `endog`."""
        return _Names(self.left.names)

    @property
    def exog_names(self) -> list[str]:
        """The columns of `exog`."""
        return list(self.right.names)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.formula!r})"


def short_form(model: Callable[P, Model[S, R]]) -> Callable[P, R]:
    """Make the function that builds a model and fits it, with the model's signature and documentation."""
    kind = cast(type[Model[S, R]], model)

    def build_and_fit(*args: P.args, **options: P.kwargs) -> R:
        return cast(Callable[P, Model[S, R]], kind.from_formula)(*args, **options).fit()

    signature = inspect.signature(model)
    vars(build_and_fit)["__signature__"] = signature.replace(return_annotation=kind.results)
    build_and_fit.__name__ = build_and_fit.__qualname__ = kind.name
    build_and_fit.__module__, build_and_fit.__doc__ = model.__module__, model.__doc__
    return uses_caller(build_and_fit)
