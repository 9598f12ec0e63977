"""What Pearson's chi-square needs of a two-way table's margins."""

import numpy as np

from mvformula.arrays import Floats
from mvformula.numerics.design_effects import Side, degrees_of, pearson_size

_LEAST_EXPECTED, _SMALL_EXPECTED, _SHARE_SMALL = 1, 5, 0.2


def chi_square_scale(rows: Floats, columns: Floats) -> tuple[float, float]:
    """Return what turns a table's inertia into its chi-square, and the df.

    Each margin has a line of cases. Under sampling weights it has five, the sums of their 0th to 4th powers, and the
    test is Rao and Scott's.
    """
    powers, df = rows.sum(axis=1), (rows.shape[1] - 1.0) * (columns.shape[1] - 1)
    if len(powers) == 1:
        return float(powers[0]), df
    sides = (Side.of_categories(*margin[1:3] / powers[1:3, None]) for margin in (columns, rows))
    degrees = degrees_of(tuple(powers), next(sides), next(sides))
    return float(pearson_size(degrees, powers[0])), float(df * degrees.epsilon)


def are_too_small(expected: Floats) -> bool:
    """Apply Cochran's rule to expected counts: none may be under 1, and at most a fifth under 5."""
    expected = expected.round(9)
    return bool(np.any(expected < _LEAST_EXPECTED) or np.sum(expected < _SMALL_EXPECTED) > _SHARE_SMALL * expected.size)
