"""What the analyses share that take `cor=` and keep rows with gaps: the options, the reading, and the words."""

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
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, say
from mvformula.numerics.moments import Moments
from mvformula.output.summary import Fact

_LARGE_LOSS, _LARGE_REPAIR = 0.2, 0.05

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


def untestable(design: Design, moments: Moments) -> Wording:
    """Say why normal-theory tests do not apply, if they do not."""
    if how := moments.estimation:
        return say(f"estimation.untestable_{how.missing if how.cor == 'pearson' else how.cor}")
    return say("components.untestable") if design.matrix and design.matrix.repair else ""


def listwise_facts(design: Design, cor: Cor) -> list[Fact]:
    """State how many rows could be kept, where dropping the incomplete ones lost over a fifth."""
    counts = design.counts
    if not counts.partial or (lost := 1 - counts.complete / counts.length) <= _LARGE_LOSS + 1e-12:
        return []
    option = f'missing="{"em" if cor == "pearson" else "pairwise"}"'
    kept = say("estimation.would_keep", share=lost, option=option, rows=counts.used + counts.partial)
    return [(say("estimation.missing"), kept)]


def em_facts(steps: int, converged: bool) -> list[Fact]:
    """State how EM ended, if it ran."""
    return [(say("estimation.missing"), _ending(steps, converged))] if steps else []


def _ending(steps: int, converged: bool) -> Wording:
    return say("estimation.em" if converged else "estimation.em_failed", steps=steps)


def em_sentences(steps: int, converged: bool) -> list[Wording]:
    """Report the same."""
    return [say("estimation.em_reported"), *[say("estimation.em_failure")] * (not converged)] if steps else []


def _continuous(design: Design, moments: Moments) -> list[Wording]:
    """Name the variables that polychoric correlations did not take for items."""
    if not moments.estimation or (ordinal := moments.estimation.ordinal) is None:
        return []
    terms = design.formula.right
    return first_few([design.formula.label(term) for term, is_item in zip(terms, ordinal, strict=True) if not is_item])


def _filled_pairs(moments: Moments) -> int:
    how = moments.estimation
    return int(how.filled.sum()) // 2 if how and how.filled is not None else 0


def estimation_facts(design: Design, moments: Moments, cor: Cor) -> Iterator[Fact]:
    """State the kind of correlation, what was done about gaps or could be, and any repair."""
    how = moments.estimation
    yield from listwise_facts(design, cor)
    if how and how.missing:
        method = _ending(how.steps, how.converged) if how.steps else say("estimation.pairwise", fewest=how.fewest)
        yield say("estimation.missing"), say("estimation.share_and", share=how.share, method=method)
    if cor != "pearson":
        yield say("estimation.correlations"), say(f"estimation.cor_{cor}")
    if names := _continuous(design, moments):
        yield say("estimation.continuous"), say("estimation.not_items", names=names)
    if count := _filled_pairs(moments):
        yield say("estimation.empty_cells"), say("estimation.filled", count=count)
    if how and how.repair:
        yield say("estimation.repair"), say("estimation.repaired", change=how.repair)


def estimation_sentences(moments: Moments) -> Iterator[Wording]:
    """Report what was done."""
    if not (how := moments.estimation):
        return
    if how.ordinal is not None:
        kind = "polychoric" if how.ordinal.all() else "mixed" if how.ordinal.any() else "no_items"
        yield say(f"estimation.used_{kind}")
    elif how.cor == "spearman":
        yield say("estimation.used_spearman")
    if count := _filled_pairs(moments):
        yield say("estimation.filled_reported", count=count)
    if how.missing:
        yield say("estimation.share_reported", share=how.share)
    if how.missing == "pairwise":
        yield say("estimation.pairwise_reported", fewest=how.fewest)
    yield from em_sentences(how.steps, how.converged)
    if how.repair:
        yield say("estimation.repair_reported", change=how.repair)


def estimation_checks(moments: Moments) -> Iterator[Check]:
    """Check that EM converged, that no cell was filled, and that a repair was slight."""
    how = moments.estimation
    if how and how.steps:
        note = "" if how.converged else say("estimation.em_failure")
        yield Check("em_converged", float(how.converged), flagged=not how.converged, note=note)
    if count := _filled_pairs(moments):
        yield Check("filled_pairs", count, flagged=True, note=say("estimation.filled_reported", count=count))
    if how and how.repair:
        note = say("estimation.repair_reported", change=how.repair)
        yield Check("repair", how.repair, flagged=how.repair > _LARGE_REPAIR, note=note)
