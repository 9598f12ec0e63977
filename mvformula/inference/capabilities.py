"""What a solution may be able to do. Each capability earns its Results some methods, with nothing more to write."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias, runtime_checkable

import pandas as pd

from mvformula.arrays import Floats, Ints
from mvformula.design.coding import Coding
from mvformula.design.sample import Sample
from mvformula.formula.terms import Formula
from mvformula.locale import Wording
from mvformula.records import record

Scale: TypeAlias = Literal[
    "estimate", "number", "bounded", "size", "correlation", "square", "eigenvalue", "choice", "place", "stress"
]
Role: TypeAlias = Literal["variable", "response", "group", "category", "dimension", "point"]


@record
class Numbers:
    """An outcome that is the `kept` columns of a coding."""

    coding: Coding
    kept: Ints

    @property
    def names(self) -> pd.Index:
        """The responses."""
        return self.coding.labels(self.kept)

    @property
    def keys(self) -> list[str]:
        """The variables that hold them."""
        return self.coding.keys

    def observed(self, sample: Sample) -> Floats:
        """Return the responses, a column each."""
        return sample.matrix(self.coding)[:, self.kept]

    def baselines(self, variances: Floats) -> Floats:
        """Return what each response's squared error is set against, for an R² that is averaged over them."""
        return variances


@record
class Classes:
    """An outcome that is a factor. Its `levels` are named after it."""

    key: str
    levels: pd.Index

    @property
    def names(self) -> pd.Index:
        """The classes; a copy, since results hand it out."""
        return self.levels.copy()

    @property
    def keys(self) -> list[str]:
        """The variable that holds them."""
        return [self.key]

    def observed(self, sample: Sample) -> Ints:
        """Return each row's class, by its position."""
        return sample.values(self.key)


@runtime_checkable
class Reads(Protocol):
    """Applies to new rows."""

    @property
    def keys(self) -> list[str]:
        """The variables that new rows must have."""


@runtime_checkable
class Transforms(Reads, Protocol):
    """Gives `transform`, `scores` and `augment`, through `Transforming`."""

    @property
    def dimensions(self) -> pd.Index:
        """The names of the scores."""

    def scores(self, sample: Sample) -> Floats:
        """Place each row."""


@runtime_checkable
class Predicts(Reads, Protocol):
    """Gives `predict`, `cross_validate` and `augment`, through `Predicting`; and `compare(folds=)`."""

    @property
    def outcome(self) -> Numbers | Classes:
        """What is predicted."""

    def predict(self, sample: Sample) -> Floats:
        """Return each row's numbers, or the log-odds of each class up to a constant of the row."""


@dataclass(frozen=True)
class Quantity:
    """Something that the bootstrap follows.

    Attributes
    ----------
    name : str
        The attribute of the Results whose first rows and columns label it, unless it has its own `labels`.
    scale : str
        `"estimate"` is in the data's units, and `"number"` in none; `"bounded"` cannot pass 1, and `"size"` is never
        negative. A canonical `"correlation"`, its `"square"` and its `"eigenvalue"` get limits on Fisher's z. A
        `"choice"` is 0 or 1. A `"place"` in an aligned map gets symmetric limits, and a `"stress"` gets its own.
    is_directed : bool
        Whether it has a column per dimension, of arbitrary order and sign. The first such guides the alignment.
    rows, columns : {"variable", "response", "group", "category", "dimension", "point"}
        What its labels are, for print. Of rows with an item and a category, the item is the variable.
    among : str or Text
        For a single number, the title of a table that it shares with others. Its own `title` then heads its row.
    """

    name: str
    title: Wording
    scale: Scale = "estimate"
    is_directed: bool = False
    labels: tuple[str, ...] | None = None
    rows: Role = "variable"
    columns: Role = "dimension"
    notes: tuple[Wording, ...] = ()
    among: Wording = ""


@runtime_checkable
class Resamples(Protocol):
    """Gives `bootstrap`."""

    def estimates(self) -> dict[Quantity, Floats]:
        """Return bare arrays, since labels take longer than a small refit."""


@runtime_checkable
class Nests(Protocol):
    """Gives `anova`: it is a linear model."""

    def sides(self) -> tuple[Coding, Coding]:
        """Return the predictors and the responses."""


@runtime_checkable
class NestsInPart(Nests, Protocol):
    """A linear model whose error is not the right one for every step that leads up to it."""

    def step_obstacle(self, small: Coding, big: Coding, formula: Formula) -> Wording:
        """Say why the step between two sets of predictors has no test, if it has none. The formula is this fit's."""


def numbered(prefix: str, count: int) -> pd.Index:
    """Label dimensions."""
    return pd.Index([f"{prefix}{number}" for number in range(1, count + 1)])
