"""The lower triangle of correlations, with numbered variables, beside their means and SDs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mvformula.analyses.corr.inference import PairInference
from mvformula.analyses.corr.results import CorrResults
from mvformula.inference.tests import make_tests
from mvformula.locale import Wording, say
from mvformula.output import cells
from mvformula.output.table import Table


@dataclass(frozen=True)
class Triangle(Table):
    """The columns of the matrix are numbered from 1. The `inference` tests the cells that get into print."""

    inference: PairInference = field(kw_only=True)

    def kind(self, column: object) -> cells.Kind:
        """Return the kind of a column."""
        return "count" if column == "n" else "estimate" if isinstance(column, str) else "bounded"

    def in_print(self, digits: int, stars: bool) -> Table:
        """Put dashes on the diagonal, and stars on the correlations."""
        numbers = [number for number in self.frame.columns if not isinstance(number, str)]
        texts = np.full((len(self.frame), len(numbers)), "", dtype=object)
        rows, columns = np.tril_indices(len(texts), -1, len(numbers))
        values = self.inference.fit.found.matrix[rows, columns]
        texts[rows, columns] = cells.write_column(values.tolist(), "bounded", digits)
        if stars:
            pvalues = make_tests(rows.tolist(), *self.inference.tests((rows, columns)))["pvalue"]
            texts[rows, columns] += np.array(list(map(cells.stars, pvalues)), dtype=object)
        np.fill_diagonal(texts, "—")
        frame = pd.concat([self.frame.drop(columns=numbers), pd.DataFrame(texts, self.frame.index, numbers)], axis=1)
        return replace(self, frame=frame, notes=[*self.notes, *[say("output.stars")] * stars])


def triangle(results: CorrResults, notes: Sequence[Wording]) -> Triangle:
    """Declare the table. It has `n` where that differs by variable, and no statistic that a matrix did not give."""
    matrix, beside = results.solution.found.matrix, results.variables.dropna(axis=1, how="all")
    beside = beside if beside["n"].nunique() > 1 else beside.drop(columns="n")
    lower = np.where(np.tri(len(matrix), dtype=bool), matrix, np.nan)
    frame = pd.concat([beside, pd.DataFrame(lower, beside.index, range(1, len(matrix) + 1), copy=False)], axis=1)
    return Triangle(
        say("corr.matrix" if len(beside.columns) else "corr.correlations"),
        frame.rename_axis("variable"),
        notes=notes,
        headings={"variable": say("symbols.variable"), **{name: say(f"corr.column_{name}") for name in beside}},
        row_titles={name: say("corr.numbered", number=k, name=name) for k, name in enumerate(beside.index, 1)},
        variables=(0,),
        inference=results.inference,
    )
