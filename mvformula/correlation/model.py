"""The canonical correlation model."""

from dataclasses import KW_ONLY, dataclass

from mvformula.base.model import Model, short_form
from mvformula.correlation.results import CanCorrResults
from mvformula.correlation.solver import Layout, solve
from mvformula.errors import check_number


@dataclass(eq=False, repr=False)
class CanCorr(Model[CanCorrResults]):
    """Canonical correlation: the combinations of two sets of variables that correlate most.

    Parameters
    ----------
    formula : str
        One set on each side, as in `"height + weight ~ run50 + jump"`.
    {common}
    partial : str, optional
        Covariates to remove from both sides, as in `"age + C(sex)"`.
    ridge : float
        From 0 to 1: how far each side's correlation matrix is shrunk toward the identity. It allows more columns
        than rows; the classical tests then give way to `permutation_test`.

    Returns
    -------
    CanCorrResults
        From `cancorr(...)` or `CanCorr(...).fit()`.

    Examples
    --------
    >>> import mvformula as mv
    >>> res = mv.cancorr("pop15 + pop75 ~ sr + dpi + ddpi", mv.datasets.load("savings"))
    >>> res.cancorr.round(3).tolist()
    [0.825, 0.365]
    """

    _: KW_ONLY
    partial: str | None = None
    ridge: float = 0

    example = "y1 + y2 ~ x1 + x2"
    takes_covariance = True

    def _check_options(self) -> None:
        check_number("ridge", self.ridge, 0, 1)

    def _covariates(self) -> str | None:
        return self.partial

    def _code(self) -> None:
        super()._code()
        self.layout = Layout(self.design.code(self.design.formula.covariates), self.right, self.left)

    def fit(self) -> CanCorrResults:
        """Fit the model and return its Results."""
        moments = self.design.moments(self.layout.coding)
        return CanCorrResults(self, moments, solve(moments, self.layout, self.ridge))


cancorr = short_form(CanCorr, "cancorr")
