"""The groups between subjects, as rows of the design."""

from collections.abc import Mapping

import numpy as np

from mvformula.analyses.manova.means import _average_row
from mvformula.analyses.manova.solution import MANOVASolution
from mvformula.arrays import Bools, Floats, Ints
from mvformula.design.rows import Rows
from mvformula.formula.terms import Term
from mvformula.numerics.qr import partial_out


def cell_rows(fit: MANOVASolution, covariates: Mapping[str, Floats], term: Term) -> tuple[Ints, Floats]:
    """Return the codes and the centred row of each cell of some factors. With none, the one cell is the grand mean."""
    layout, width = fit.layout, len(fit.predictors)
    blends = {**covariates, **{key: np.full(size, 1 / size) for key, size in layout.sizes.items()}}
    grid, shares = layout.grid(term) if term or layout.outer else ({}, np.ones(1))
    codes = np.array(layout.cells(term) if term else [()], int)
    places, rows = (
        np.array([grid[key] for key in term]).reshape(len(term), len(shares)).T,
        np.empty((len(codes), width)),
    )
    for row, cell in zip(rows, codes, strict=True) if width else ():
        own = (places == cell).all(axis=1)
        row[:] = _average_row(fit.predictors, blends, {key: grid[key][own] for key in grid}, shares[own])
    return codes, rows - fit.moments.mean[:width]


def estimable(fit: MANOVASolution, rows: Floats, cells: Floats) -> Bools:
    """Mark the combinations of some cells' rows that the data determine."""
    implied = rows[:, fit.x] @ partial_out(fit.moments, fit.x).slopes[:, : rows.shape[1]]
    size = np.abs(cells).max(axis=0) + fit.moments.sd(0)[: rows.shape[1]]
    return np.asarray(np.all(np.abs(implied - rows) <= 1e-6 * size + 1e-12, axis=1))


def resampling_strata(rows: Rows) -> Ints | None:
    """Return each row's cell of the main effects, unless a cell is so small that it would hardly vary."""
    sample, design = rows.sample, rows.design
    keys = [key for key, *others in design.formula.right if design.columns[key].levels is not None and not others]
    cells = np.unique([sample.values(key) for key in keys], axis=1, return_inverse=True)[1].ravel() if keys else None
    return cells if cells is not None and np.bincount(cells, sample.weighting.counts).min() >= 5 else None
