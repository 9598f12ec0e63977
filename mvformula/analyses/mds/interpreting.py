"""What a map's axes mean: variables, groups and species, placed on it."""

from mvformula.analyses.mds import averages
from mvformula.analyses.mds.arrows import Arrows
from mvformula.analyses.mds.beside import Beside
from mvformula.analyses.mds.envfit import fit_all
from mvformula.analyses.mds.inputs import MapRows
from mvformula.analyses.mds.mapped import Mapped
from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.errors import NotApplicableError, check_number, check_seed
from mvformula.inference.resampling.strata import strata_codes
from mvformula.output.printed import PrintedFrame, ReportedFrame


class Interpreting(Mapped):
    """A map that takes a second table, matched by the `id` column, else by the index."""

    def _beside(self, data: Foreign) -> Beside:
        return Beside.of(self.points, self.roster, self.rows, data)

    @uses_caller
    def fit_variables(
        self,
        formula: str | None = None,
        data: Foreign = None,
        n: int = 999,
        seed: int | None = 0,
        strata: Foreign = None,
    ) -> ReportedFrame:
        """Fit each variable to the map, over the points that have it, and test it by permutation, as vegan's `envfit`.

        A variable that the map was made from follows it by construction, and gets no p-value.

        Parameters
        ----------
        formula : str, optional
            Numbers and ordered categories give arrows; other categories and `C(x)` give centroids. By default, all of
            `data`, or the map's own variables.
        data : DataFrame, optional
            A row for each point, matched by the `id` column, else by the index; the map's own table by default.
        n : int
            The number of shuffles; 0 for no tests.
        seed : int or None
        strata : str, Series or sequence, optional
            Blocks, within which the shuffles stay.

        Returns
        -------
        DataFrame
            The direction of unit length in which a number grows fastest (NaN for a factor), `rsquared` and `pvalue`.
            It has `summary()` and `report()`, and the map's `summary` and `plot` take it as `arrows`.

        Examples
        --------
        >>> import mvformula as mv
        >>> res = mv.mds("~ sepal_length + sepal_width", mv.datasets.load("iris"), method="classical")
        >>> res.fit_variables("~ petal_length + species")[["rsquared", "pvalue"]].round(3)
                      rsquared  pvalue
        petal_length     0.868   0.001
        species          0.571   0.001
        """
        check_number("n", n, 0, whole=True)
        check_seed(seed)
        beside = self._beside(data)
        if formula is None:
            own = beside.own.design.formula
            formula = own.write(own.right) if data is None else "."
        read, codes = beside.read(formula), strata_codes(strata, self.roster, beside.table)
        variables = fit_all(beside, read, self.whole_origin.design, n, seed, codes)
        return Arrows(beside, read.design, variables, codes is not None).frame()

    @uses_caller
    def centroids(self, term: str, data: Foreign = None) -> PrintedFrame:
        """Find the mean position of each level of a factor.

        Parameters
        ----------
        term : str
            A column, whose numbers count as levels too; or `"a:b"` for the combinations that occur.
        data : DataFrame, optional
            As for `fit_variables`.

        Returns
        -------
        DataFrame
            With `summary()`.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.mds("~ . - species", mv.datasets.load("iris"), method="classical").centroids("species").shape
        (3, 2)
        """
        return averages.centroids(self._beside(data), term)

    @uses_caller
    def variable_scores(self, data: Foreign = None) -> PrintedFrame:
        """Place each column of amounts at the weighted average of the points, as vegan's `wascores`, not expanded.

        Parameters
        ----------
        data : DataFrame, optional
            The map's own table by default. One that has the map's variables is read by its formula and its
            `transform`; of any other, all columns are taken as they are.

        Returns
        -------
        DataFrame
            NaN for a column of zeros. It has `summary()`, and the map's `plot` takes it as `species`.

        Examples
        --------
        >>> import mvformula as mv
        >>> mv.mds("~ . - urban_pop", mv.datasets.load("usarrests"), metric="braycurtis").variable_scores().shape
        (3, 2)
        """
        beside = self._beside(data)
        measure = MapRows.of(self.rows).measure if data is None else averages.measure_of(beside, self.whole_origin)
        if measure is None:
            raise NotApplicableError("This map came from distances alone. Pass the table: variable_scores(data).")
        return averages.variable_scores(beside, measure)
