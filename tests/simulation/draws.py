"""Populations to draw from."""

import numpy as np
import pandas as pd

SPREAD = {"a": -1.0, "b": 0.0, "c": 1.0}


def names(prefix, count):
    return [f"{prefix}{k + 1}" for k in range(count)]


def terms(prefix, count):
    return " + ".join(names(prefix, count))


def frame(generator, n, skewed=False, **widths):
    """Draw independent columns, normal or lognormal: `y=2` gives `y1` and `y2`."""
    columns = [name for prefix, count in widths.items() for name in names(prefix, count)]
    values = generator.normal(size=(n, len(columns)))
    return pd.DataFrame(np.exp(values) if skewed else values, columns=columns)


def correlated(generator, n, p, q, correlations):
    """Draw `y` and `x` with these canonical correlations, each between one variable of either side."""
    data = frame(generator, n, y=p, x=q)
    for k, r in enumerate(correlations, 1):
        data[f"y{k}"] = r * data[f"x{k}"] + np.sqrt(1 - r * r) * data[f"y{k}"]
    return data


def confounded(generator, n, skewed=False):
    """Draw three `y` and three `x` that are related only through two `z`."""
    data = frame(generator, n, skewed, y=3, x=3, z=2)
    return data.assign(**{name: data[name] + data["z1"] - data["z2"] for name in ("y1", "y2", "x1", "x2")})


def grouped(generator, sizes, p, skewed=False):
    """Draw `x` alike in all groups `g`, which are named from `a`."""
    return frame(generator, sum(sizes), skewed, x=p).assign(g=np.repeat([*"abcdef"][: len(sizes)], sizes))


def factorial(generator, effect, skewed=False):
    """Draw three `y` in an unbalanced 3 by 2 layout of 48 rows. The covariate acts; `h` acts by `effect`; `g` never."""
    sizes = [12, 4, 8, 8, 5, 11]
    data = frame(generator, sum(sizes), skewed, y=3, z=1)
    data = data.assign(g=np.repeat([*"aabbcc"], sizes), h=np.repeat([*"uvuvuv"], sizes))
    return data.assign(y1=data["y1"] + data["z1"] + effect * (data["h"] == "v"))


def factored(generator, n, loadings):
    """Draw standardised `x` from a model of uncorrelated common factors."""
    p, k = loadings.shape
    unique = frame(generator, n, x=p) * np.sqrt(1 - (loadings**2).sum(axis=1))
    return unique + generator.normal(size=(n, k)) @ loadings.T


def tabulated(generator, n, confounding):
    """Draw cases with skewed scores of 0 to 2, and return each distinct one with its `count`."""
    z = generator.binomial(1, 0.4, n)
    scores = generator.binomial(2, 0.15 + confounding * z[:, None], (n, 4))
    return pd.DataFrame(scores, columns=["y1", "y2", "x1", "x2"]).assign(z=z).value_counts(sort=False).reset_index()
