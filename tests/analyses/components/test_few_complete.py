"""Questionnaires with few complete rows: what the refusals advise, and what the bootstrap does and states."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mvformula as mv


def answers(n, p, share=0.0):
    generator = np.random.default_rng(0)
    latent = generator.normal(size=(n, 1)) + generator.normal(size=(n, p))
    data = pd.DataFrame(np.digitize(latent, [-1.5, -0.5, 0.5, 1.5]) + 1.0).add_prefix("q")
    return data.mask(generator.random(data.shape) < share)


def with_complete(count):
    data = answers(120, 12)
    return data.mask((np.arange(120)[:, None] % 12 == np.arange(12)) & (data.index >= count)[:, None])


@pytest.mark.parametrize("analysis", [mv.pca, mv.factor, mv.reliability, mv.corr])
@pytest.mark.parametrize("complete", [0, 1])
def test_a_refusal_names_the_options_that_keep_the_rows(analysis, complete):
    data = with_complete(complete)
    with pytest.raises(mv.DataError, match="missing='em' or missing='pairwise'"):
        analysis("~ .", data)
    assert analysis("~ .", data, missing="em").nobs == 120


def test_the_advice_counts_the_rows_and_suits_the_correlation():
    with pytest.raises(mv.DataError, match="Gaps left 9 of the 120 rows; missing='pairwise' would keep 120"):
        mv.factor("~ .", with_complete(9), cor="polychoric")
    with pytest.raises(mv.OptionError, match=r"only 2 components\. Gaps left 3"):
        mv.pca("~ .", with_complete(3), ncomp=4, scale=False)
    with pytest.raises(mv.DataError, match=r"and 4 more\. .* missing='em'"):
        mv.pca("~ .", dd.from_pandas(with_complete(0), 2))


def test_no_advice_where_it_would_not_help():
    with pytest.raises(mv.DataError, match=r"emptiest columns\.$"):
        mv.cancorr("q0 + q1 ~ .", with_complete(0))
    with pytest.raises(mv.DataError, match=r"pca does not\.$"):
        mv.factor("~ .", answers(9, 12))


def test_repaired_resamples_count_with_empty_last_components():
    res = mv.pca("~ .", answers(60, 10, 0.2), cor="polychoric", missing="pairwise")
    found = res.bootstrap(30)
    eigenvalues = found.samples[:, -res.ncomp :]
    assert len(eigenvalues) == 30
    assert (eigenvalues[:, -1] == 0).any()
    assert np.isfinite(found.table).all(axis=None)
    first = res.update(ncomp=1).bootstrap(30)["eigenvalues"]
    np.testing.assert_allclose(found["eigenvalues"].iloc[:1], first)
    assert "polychoric" in found.summary().as_text()


def test_the_bootstrap_of_a_scale_prints_its_coefficients_together():
    res = mv.reliability("~ .", answers(100, 4))
    found = res.bootstrap(20)
    table = found.summary()["coefficients"]
    assert "Standardised α" in str(table)
    assert found.summary().as_text().count("bootstrap resamples") == 2
    ordinal = res.update(cor="polychoric").bootstrap(20).summary().as_text()
    assert "Ordinal α" in ordinal
    assert "Standardised" not in ordinal


def test_em_converges_beside_a_large_offset():
    data = answers(200, 5, 0.2)
    plain, moved = (mv.pca("~ .", rows, missing="em") for rows in (data, data + 1e8))
    assert not moved.diagnostics().loc["em_converged", "flagged"]
    np.testing.assert_allclose(moved.correlations, plain.correlations, atol=1e-7)


@pytest.mark.parametrize("analysis", [mv.pca, mv.factor, mv.reliability])
def test_a_filled_cell_is_stated(analysis, tmp_path):
    data = (answers(200, 5) > 3).astype(int)
    assert "filled_pairs" not in analysis("~ .", data, cor="polychoric").diagnostics().index
    data.loc[data["q0"] == 0, "q1"] = 0
    analysis("~ .", data, cor="polychoric").save(tmp_path / "fit")
    res = mv.load(tmp_path / "fit")
    assert res.diagnostics().loc["filled_pairs", "flagged"]
    assert "in 1 of the 2 × 2 tables" in res.summary().as_text()
    assert "In 1 of the 2 × 2 tables" in res.report()
