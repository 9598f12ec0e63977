import numpy as np
import pytest

import mvformula as mv
from tests.support import assert_close, load


def test_equals_r():
    """R: pls::pcr(sr ~ ., ncomp = 2)."""
    res = mv.pcr("sr ~ .", load("savings"), ncomp=2, scale=False)
    assert_close(np.ravel(res.params), [22.501319512, -0.33068217103, 0.034461485945, -0.0013317156598, 0.044723467729])


@pytest.mark.parametrize("name", ["params", "std_params", "rsquared", "tests"])
def test_all_components_give_the_scaled_fit(name):
    raw, scaled = (mv.pcr("pH + N ~ Dens + Ca + Mg", load("soils"), scale=scale) for scale in (False, True))
    assert_close(getattr(raw, name), getattr(scaled, name))


def test_both_sides_are_those_of_pca(reopened):
    soils = load("soils")
    res = mv.pcr("pH + N + P ~ Dens + Ca + Mg", soils, ncomp=2, y_ncomp=1, scale=False)
    assert_close(res.x_pca.scores, mv.pca("~ Dens + Ca + Mg", soils, ncomp=2, scale=False).scores)
    assert_close(res.y_pca.eigenvalues, mv.pca("~ pH + N + P", soils, scale=False).eigenvalues)
    assert_close(
        reopened(res).predict(soils), res.params.iloc[0].to_numpy() + soils[["Dens", "Ca", "Mg"]] @ res.params[1:]
    )
    assert "standardised" not in res.report()


def test_a_constant_predictor_gets_no_slope():
    data = load("savings").assign(same=0.1)
    res = mv.pcr("sr ~ .", data, ncomp=2, scale=False)
    assert_close(res.params.drop("same"), res.update(". ~ . - same").params)
    assert res.params.loc["same"].item() == 0
