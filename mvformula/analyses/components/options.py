"""The options of principal components and of common factors."""

from dataclasses import field
from typing import Literal

from mvformula.analyses.components.retention import Count, check_rule
from mvformula.analyses.components.rotation import Method
from mvformula.errors import OptionError, check_number
from mvformula.framework.estimation import MomentOptions


class LoadingsOptions(MomentOptions):
    """What `PCA` and `Factor` both take."""

    supplementary: str | None = None
    seed: int | None = 0


class PCAOptions(LoadingsOptions):
    """See `PCA`."""

    scale: bool = True
    ncomp: Count = None
    ddof: Literal[1, 0] = 1
    rotation: Method | None = None

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        check_rule("ncomp", self.ncomp)
        if self.cor != "pearson" and not self.scale:
            raise OptionError(
                f"scale=False analyses covariances, and cor='{self.cor}' gives correlations only. Leave one out."
            )


class FactorOptions(LoadingsOptions):
    """See `Factor`."""

    nfactors: int | None = field(default=None, kw_only=False)
    method: Literal["ml", "pa", "minres"] = "ml"
    rotation: Method | None = "varimax"
    scoring: Literal["regression", "bartlett", "anderson-rubin"] = "regression"

    def check(self) -> None:
        """Refuse bad options."""
        super().check()
        if self.nfactors is not None:
            check_number("nfactors", self.nfactors, 1, whole=True)
