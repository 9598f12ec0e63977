"""What the analyses share that take `cor=` and keep rows with gaps: the options and the reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.design.design import Design
from mvformula.design.estimators import Cor, Missing, MomentEstimator
from mvformula.design.reading import Roles
from mvformula.design.rows import Rows
from mvformula.errors import DataError, NotApplicableError, OptionError
from mvformula.formula.terms import Formula, keys_of
from mvformula.framework.model import Model, R, S
from mvformula.framework.options import Options
from mvformula.framework.single import refuse_products

_PARAMETERS = """cor : {"pearson", "spearman", "polychoric"}
    Correlate the values, their ranks, or the normal variables that underlie ordinal items. With any of them,
    `missing="pairwise"` takes each correlation from the rows that have both variables. With the first, `missing="em"`
    estimates them all by maximum likelihood. Both score an incomplete row with its gaps at their conditional means."""


class MomentOptions(Options):
    """The options that choose the estimator of the moments."""

    cor: Cor = "pearson"
    missing: Missing = "drop"  # type: ignore[assignment]

    @property
    def estimator(self) -> MomentEstimator:
        """What the two options ask for."""
        return MomentEstimator(self.cor, self.missing)

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        self.estimator.check()


class MomentModel(MomentOptions, Model[S, R]):
    """A model whose `rows.moments` are those that its options ask for. `{moments}` documents them."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = (cls.__doc__ or "").replace("{moments}", _PARAMETERS)
        cls.__doc__ = cls.__doc__.replace('{"drop", "raise"}', '{"drop", "raise", "pairwise", "em"}')

    def roles(self, formula: Formula) -> Roles:
        """Score ordered answers. What an option adds to the formula may have gaps, and so may all if they are kept."""
        right, keeps_gaps = set(keys_of(formula.right)), self.estimator.keeps_gaps
        beside = set(keys_of(formula.covariates)) - right
        optional = beside | right if keeps_gaps else beside
        return Roles(optional=optional, needs_one=keeps_gaps, scores_ordered=True, keeping=self.estimator.keeping)

    def read(self, data: Foreign) -> Rows:
        """Give the rows their estimator, which takes each variable as it stands."""
        rows = super().read(data)
        design, asked = rows.design, f"missing='{self.missing}'" if self.cor == "pearson" else f"cor='{self.cor}'"
        if design.matrix and self.cor != "pearson":
            raise NotApplicableError(f"{asked} needs the rows. A matrix is analysed as it is: leave cor out.")
        if design.matrix or self.estimator.is_plain:
            return rows
        refuse_products(design, asked)
        for key in keys_of(design.formula.right):
            if design.columns[key].levels is not None and (variable := design.formula.variables[key]).mark:
                raise OptionError(
                    f"{asked} takes numbers and ordered answers, and '{variable.label}' asks for categories. Leave it "
                    "out, or give a level its own 0/1 column."
                )
        rows.refuse_extremes(keys_of(design.formula.right))
        return replace(rows, estimator=self.estimator)

    @uses_caller
    def fit(self) -> R:
        """Fit the model and return its Results."""
        with blaming_gaps(self.design, self.estimator):
            return super().fit()


@contextmanager
def blaming_gaps(design: Design, estimator: MomentEstimator) -> Iterator[None]:
    """Add the way out to a refusal, where dropping incomplete rows left no more rows than variables."""
    try:
        yield
    except (DataError, OptionError) as error:
        counts = design.counts
        if estimator.keeping and counts.partial and counts.used <= len(design.formula.right):
            kept = f"{estimator.keeping} would keep {counts.used + counts.partial:,}"
            error.args = (f"{error} Gaps left {counts.used:,} of the {counts.length:,} rows; {kept}.",)
        raise
