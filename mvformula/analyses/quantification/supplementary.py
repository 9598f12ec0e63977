"""Place categories and numbers on the axes of a quantification III that they had no part in."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from mvformula.analyses.quantification.solution import Quant3Solution
from mvformula.arrays import Floats, Label
from mvformula.design.rows import Rows
from mvformula.design.sample import Sample
from mvformula.formula.terms import keys_of
from mvformula.numerics.gathering import scatter_of
from mvformula.numerics.moments import Moments, merge


def category_scores(rows: Rows, fit: Quant3Solution) -> pd.DataFrame:
    """Score each supplementary category as a fitted one is: its rows' mean score, over the axis's correlation."""
    design, found = rows.design, dict[tuple[str, Label], Floats]()
    for key in keys_of(design.formula.covariates):
        if (levels := design.columns[key].levels) is not None:
            sums = rows.sample.total(len(fit.coding), partial(_sums_by_level, key, len(levels), fit))
            scores = sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan) / np.sqrt(fit.axes.eigenvalues)
            found |= {(design.formula.label((key,)), level): own for level, own in zip(levels, scores, strict=True)}
    names = [pd.Index([label[k] for label in found], dtype=object, tupleize_cols=False) for k in (0, 1)]
    index = pd.MultiIndex.from_arrays(names, names=["item", "category"])
    return pd.DataFrame(list(found.values()), index, fit.dimensions, dtype=float)


def correlations(rows: Rows, fit: Quant3Solution) -> pd.DataFrame:
    """Correlate each supplementary number with the scores, over the rows that have both."""
    design, found = rows.design, {}
    for key in keys_of(design.formula.covariates):
        for place, part in enumerate(design.columns[key].parts if design.columns[key].levels is None else ()):
            own = np.full(len(fit.dimensions), np.nan)
            if parts := [each for each in rows.sample.each(partial(_moments, key, place, fit)) if each.weight]:
                moments = merge(parts)
                root = moments.root / np.where(moments.norms > 0, moments.norms, np.nan)
                own = root[:, 0] @ root[:, 1:]
            found[design.formula.label((key,)) + part] = own
    return pd.DataFrame(list(found.values()), pd.Index(list(found), name="variable"), fit.dimensions, dtype=float)


def _scored(fit: Quant3Solution, sample: Sample) -> tuple[Floats, Floats]:
    """Return the rows' scores, and their weights; a row with no tick has neither."""
    scores = fit.scores(sample)
    return np.nan_to_num(scores), sample.weights * ~np.isnan(scores[:, 0])


def _sums_by_level(key: str, count: int, fit: Quant3Solution, sample: Sample) -> Floats:
    (scores, weights), codes = _scored(fit, sample), sample.values(key)
    known = np.flatnonzero(codes >= 0)
    members = sparse.csr_array((weights[known], (codes[known], known)), shape=(count, len(codes)))
    return np.column_stack([members.sum(axis=1), members @ scores])


def _moments(key: str, place: int, fit: Quant3Solution, sample: Sample) -> Moments:
    def block(part: Sample) -> tuple[Floats, Floats]:
        (scores, weights), values = _scored(fit, part), part.values(key)
        values = values if values.ndim == 1 else values[:, place]
        known = ~np.isnan(values) & (weights > 0)
        return np.column_stack([values[known], scores[known]]), weights[known]

    blocks = map(block, sample.parts(len(fit.coding)))
    return Moments(*scatter_of(blocks, 1 + len(fit.dimensions), as_root=True)[:3])
