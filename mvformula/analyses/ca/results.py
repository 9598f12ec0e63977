"""The options and the Results of a correspondence analysis."""

import numpy as np
import pandas as pd

from mvformula.analyses.ca.reading import read_cells
from mvformula.analyses.ca.solution import CASolution, deviations_of
from mvformula.analyses.ca.table import Cells, text_of
from mvformula.arrays import Floats, Foreign
from mvformula.caller import uses_caller
from mvformula.data.levels import level_key
from mvformula.design.replay import AbsentVariableError
from mvformula.errors import DataError, NotApplicableError, listed
from mvformula.framework.abilities import Transforming
from mvformula.framework.options import Options
from mvformula.inference.contingency import chi_square_scale
from mvformula.inference.resampling.bootstrap import Bootstrap
from mvformula.inference.tests import make_tests


class CAOptions(Options):
    """See `CA`."""

    supplementary_rows: Foreign = None
    supplementary_cols: Foreign = None
    check_totals: bool = True


class CAResults(Transforming[CAOptions, CASolution]):
    """A fitted correspondence analysis. Each axis's largest column coordinate is positive, and the rows follow.

    Supplementary points come last in the coordinates and the squared cosines, and have no mass or contribution.

    Plots: `"map"` (`dims=(1, 2)`; `scaling=` `"symmetric"`, `"row_principal"`, `"col_principal"` or `"biplot"`),
    `"scree"` and `"residuals"`.
    """

    main_estimates = ("row_coords", "col_coords", "eigenvalues")

    @property
    def is_from_table(self) -> bool:
        """Whether a cross table was given, and not a formula."""
        return not self.formula

    def _by_axis(self, side: int, values: Floats) -> pd.DataFrame:
        labels = self.solution.table.labels[side][: len(values)].copy()
        return pd.DataFrame(values, labels, self.solution.dimensions, copy=True)

    def _by_point(self, side: int, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, self.solution.table.active_labels(side).copy(), name=name)

    def _by_cell(self, values: Floats) -> pd.DataFrame:
        table = self.solution.table
        return pd.DataFrame(values, table.active_labels(0).copy(), table.active_labels(1).copy(), copy=True)

    @property
    def nobs(self) -> float:
        """The number of cases in the fitted cells; of a cross table, their sum."""
        nobs = round(float(self.solution.powers[0][0].sum()), 9)
        return int(nobs) if nobs.is_integer() else nobs

    @property
    def has_counts(self) -> bool:
        """Whether the cells count cases, as the test and the bootstrap need. A table with decimals does not."""
        return not self.is_from_table or self.solution.table.is_whole

    @property
    def eigenvalues(self) -> pd.Series:
        """The principal inertias."""
        return pd.Series(self.solution.eigenvalues, self.solution.dimensions, name="eigenvalue", copy=True)

    @property
    def inertia(self) -> float:
        """The total inertia: without sampling weights, chi-square over n."""
        return float(self.solution.eigenvalues.sum())

    @property
    def proportion(self) -> pd.Series:
        """Each axis's share of the inertia."""
        return pd.Series(self.eigenvalues / self.inertia, name="proportion")

    @property
    def cancorr(self) -> pd.Series:
        """The singular values: the correlation between the rows' and the columns' scores on each axis."""
        return (self.eigenvalues**0.5).rename("cancorr")

    @property
    def row_coords(self) -> pd.DataFrame:
        """The rows' principal coordinates. Divide them by `cancorr` for the standard ones."""
        return self._by_axis(0, self.solution.all_points[0].coords)

    @property
    def col_coords(self) -> pd.DataFrame:
        """The columns' principal coordinates."""
        return self._by_axis(1, self.solution.all_points[1].coords)

    @property
    def row_contributions(self) -> pd.DataFrame:
        """Each row's part in each axis, in percent."""
        return self._by_axis(0, self.solution.all_points[0].contributions)

    @property
    def col_contributions(self) -> pd.DataFrame:
        """Each column's part in each axis, in percent."""
        return self._by_axis(1, self.solution.all_points[1].contributions)

    @property
    def row_cos2(self) -> pd.DataFrame:
        """The share of each row's squared distance from the origin that each axis shows."""
        return self._by_axis(0, self.solution.all_points[0].cos2)

    @property
    def col_cos2(self) -> pd.DataFrame:
        """The same for the columns."""
        return self._by_axis(1, self.solution.all_points[1].cos2)

    @property
    def row_masses(self) -> pd.Series:
        """Each row's share of the table."""
        return self._by_point(0, self.solution.table.masses(0), "mass")

    @property
    def col_masses(self) -> pd.Series:
        """Each column's share of the table."""
        return self._by_point(1, self.solution.table.masses(1), "mass")

    @property
    def row_inertias(self) -> pd.Series:
        """Each row's part of `inertia`."""
        return self._by_point(0, self.solution.points(1)[0].inertias, "inertia")

    @property
    def col_inertias(self) -> pd.Series:
        """Each column's part of `inertia`."""
        return self._by_point(1, self.solution.points(1)[1].inertias, "inertia")

    @property
    def observed(self) -> pd.DataFrame:
        """The fitted cells. Sampling weights are scaled to a mean of 1."""
        return self._by_cell(self.solution.table.active)

    @property
    def expected(self) -> pd.DataFrame:
        """The cells under independence."""
        table = self.solution.table
        return self._by_cell(np.outer(table.margins[0], table.masses(1)))

    @property
    def resid(self) -> pd.DataFrame:
        """Pearson's residuals, (observed - expected) / √expected; under sampling weights, at the test's effective n."""
        table, expected = self.solution.table, self.expected
        size, df = chi_square_scale(*self.solution.powers)
        effect = table.total / size * df / (table.fitted[0] - 1) / (table.fitted[1] - 1)
        return pd.DataFrame((self.observed - expected) / np.sqrt(expected * effect))

    @property
    def adjusted_resid(self) -> pd.DataFrame:
        """Haberman's adjusted residuals, which have variance 1 under independence."""
        self._require_counts("An adjusted residual")
        if self.design.weight_scale.is_unequal:
            raise NotApplicableError("Under sampling weights each cell has its own design effect. See resid.")
        table = self.solution.table
        return pd.DataFrame(self.resid / np.sqrt(np.outer(1 - table.masses(0), 1 - table.masses(1))))

    @property
    def tests(self) -> pd.DataFrame:
        """Pearson's test of independence, or Rao and Scott's; `value` is the inertia. It is NaN without counts."""
        size, df = chi_square_scale(*self.solution.powers)
        return make_tests(["independence"], self.inertia, self.inertia * size if self.has_counts else np.nan, df)

    def _require_counts(self, who: str) -> None:
        if not self.has_counts:
            raise NotApplicableError(
                f"{who} needs counts of cases, and the cells have decimals, as percentages, means and weighted counts "
                "do. Pass the counts, or the cases with a formula."
            )

    def _established(self, level: float, seed: int | None) -> int:
        """Test the inertia that is left from each axis on."""
        (size, df), (height, width) = chi_square_scale(*self.solution.powers), self.solution.table.fitted
        left, before = self.solution.eigenvalues[::-1].cumsum()[::-1], np.arange(len(self.solution.eigenvalues))
        own = df * (1 - before / (height - 1)) * (1 - before / (width - 1))
        return int((make_tests(list(before), left, left * size, own)["pvalue"] < 1 - level).cumprod().sum())

    @uses_caller
    def bootstrap(self, n: int = 999, level: float = 0.95, seed: int | None = 0) -> Bootstrap:
        """Resample the cases, for intervals of the first two axes; see `Results.bootstrap`."""
        self._require_counts("The bootstrap")
        return super().bootstrap(n, level, seed)

    def transform(self, new: Foreign = None) -> pd.DataFrame:
        """Place new rows, as supplementary rows are placed.

        Parameters
        ----------
        new : table, optional
            Rows of a cross table that has the fitted columns. After a formula, they may instead be cases: each is a row
            that has only its own column, so that their mean in a fitted row is that row's point. The fitted ones by
            default.

        Returns
        -------
        DataFrame
            Principal coordinates; NaN for a row of zeros.
        """
        if self.is_from_table:
            return self.row_coords if new is None else self._placed(read_cells(new))
        try:
            return super().transform(new)
        except AbsentVariableError as absent:
            try:
                return self._placed(read_cells(new))
            except DataError as error:
                raise DataError(f"{absent} Nor are they rows of a cross table: {error}") from None

    def _placed(self, new: Cells) -> pd.DataFrame:
        columns, keys = self.solution.all_points[1], [level_key(text_of(label)) for label in new.columns]
        places = {key: place for place, key in enumerate(keys)}
        wanted = {level_key(text_of(label)): label for label in columns.labels[columns.fitted]}
        if len(places) < len(keys):
            raise DataError("The new rows repeat a column's label. Make the labels unique.")
        if lacking := [text_of(label) for key, label in wanted.items() if key not in places]:
            raise DataError(f"The new rows lack the columns {listed(lacking)}. Add them, with 0 if nobody is there.")
        order = [places[key] for key in wanted]
        lines = Cells(new.rows, new.columns[order], new.values[:, order]).checked().values
        coords = deviations_of(lines, columns.masses) @ columns.standard[columns.fitted]
        return pd.DataFrame(coords, new.rows, self.solution.dimensions)

    @uses_caller
    def augment(self, new: Foreign = None) -> pd.DataFrame:
        """Return the cases, or the rows of the cross table, with what `transform` gives; see `Results.augment`."""
        if not self.is_from_table:
            return super().augment(new)
        table = self.solution.table
        cells = Cells(*table.labels, table.cells) if new is None else read_cells(new)
        frame = pd.DataFrame(cells.values, cells.rows.copy(), cells.columns.to_flat_index(), copy=True)
        added = self.transform(new).rename(columns=lambda name: f"{name}_" if name in frame.columns else name)
        return pd.concat([frame, added], axis=1)
