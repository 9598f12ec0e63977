"""What sampling weights mean, in every analysis."""

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.contract.analyses import over
from tests.contract.test_contract import FORMATS, assert_same_fit, findings, per_row, with_gaps, without_folds
from tests.support import assert_close, assert_same, plot_kinds, refused

WEIGHTS = np.random.default_rng(5).lognormal(0, 0.5, 72)


def weighted(analysis, weights=WEIGHTS, **options):
    return analysis.fit(analysis.data().assign(w=weights), weights="w", **options)


def resampled(res):
    """Collect what the fit's folds, resamples and shuffles give, where it has them."""
    found = {}
    if hasattr(res, "cross_validate"):
        held = res.cross_validate(4)
        found["folds"] = held.proba if hasattr(held, "proba") else held.predicted
    if isinstance(res.model, mv.MDS) or hasattr(res.solution, "estimates"):
        found["bootstrap"] = res.bootstrap(5).table
    if hasattr(res, "permutation_test"):
        found["shuffles"] = res.permutation_test(9)
    return found


@over(lambda analysis: analysis.of_pairs)
def test_only_equal_ones_can_be_shuffled(analysis):
    assert_same_fit(weighted(analysis, 2.5), analysis.fit(), analysis)
    with refused("sampling weights", error=mv.NotApplicableError):
        weighted(analysis)


@over(lambda analysis: not analysis.of_pairs)
class TestSamplingWeights:
    @pytest.mark.parametrize("factor", [5000, 2.0**-600])
    def test_their_size_changes_nothing(self, analysis, factor):
        res, scaled = weighted(analysis), weighted(analysis, WEIGHTS * factor, weight_type="sampling")
        assert_same_fit(scaled, res, analysis)
        assert_same(per_row(scaled, analysis), per_row(res, analysis))
        assert scaled.report() == res.report()
        if factor > 1:
            assert_same(resampled(scaled), resampled(res))

    @pytest.mark.parametrize("options", [{"weights": 2.5}, {"weights": 300, "weight_type": "sampling"}])
    def test_equal_ones_are_no_weights(self, analysis, options):
        res, plain = weighted(analysis, **options), analysis.fit()
        assert_same_fit(res, plain, analysis)
        assert_same(resampled(res), resampled(plain))
        assert (res.nobs, res.effective_nobs, res.weight_type) == (72, 72, "sampling")

    def test_nearly_equal_ones_are_nearly_none(self, analysis):
        res = weighted(analysis, 1 + 1e-11 * WEIGHTS)
        assert_same(findings(res, analysis), findings(analysis.fit(), analysis), rtol=1e-5, atol=1e-6)

    def test_they_change_the_fit(self, analysis):
        assert not weighted(analysis).tidy()["estimate"].round(6).equals(analysis.fit().tidy()["estimate"].round(6))

    def test_sizes_are_stated(self, analysis):
        res, effective = weighted(analysis), WEIGHTS.sum() ** 2 / (WEIGHTS**2).sum()
        assert (res.nobs, res.weight_type) == (72, "sampling")
        assert_close(res.effective_nobs, effective)
        for text in (res.report(), *(getattr(res.summary(), name)() for name in FORMATS)):
            assert all(part in text for part in ("ampling weights", "72", f"{effective:.1f}", f"{72 / effective:.2f}"))
            assert not {"nan", "NaN"} & set(text.replace(">", " ").replace("<", " ").split())

    def test_row_order_changes_nothing(self, analysis):
        data = analysis.data().assign(w=WEIGHTS)
        res, shuffled = (analysis.fit(rows, weights="w") for rows in (data, data.sample(frac=1, random_state=0)))
        assert_same(without_folds(findings(shuffled, analysis)), without_folds(findings(res, analysis)))

    def test_a_row_with_no_weight_is_left_out(self, analysis):
        data = analysis.data().assign(w=WEIGHTS * (np.arange(72) != 1))
        res = analysis.fit(with_gaps(data, "w", [0]), weights="w")
        assert res.nobs == 70
        assert "1 dropped as incomplete (missing: w, n = 1), 1 with weight 0" in res.summary().as_text()
        assert_same_fit(res, analysis.fit(data.iloc[2:], weights="w"), analysis)

    @pytest.mark.parametrize(("bad", "word"), [(-WEIGHTS, "negative"), (np.inf, "infinite"), (0.0, "zero")])
    def test_bad_ones_are_refused(self, analysis, bad, word):
        with refused(word, error=mv.DataError):
            weighted(analysis, bad, weight_type="sampling")

    def test_they_are_saved_and_updated(self, analysis, tmp_path):
        res = weighted(analysis, np.ceil(WEIGHTS * 100), weight_type="sampling")
        res.save(tmp_path / "fit")
        loaded = mv.load(tmp_path / "fit")
        tables = {name: table for name, table in res.tables.items() if name in loaded.tables}
        assert_same(loaded.tables | {"": loaded.tests}, tables | {"": res.tests})
        assert (loaded.report(), loaded.effective_nobs) == (res.report(), res.effective_nobs)
        assert_same_fit(res.update(), res, analysis)
        assert_same_fit(res.update(weights=None), analysis.fit(), analysis)

    def test_plots(self, analysis):
        res = weighted(analysis)
        assert all(res.plot(kind).has_data() or res.plot(kind).texts for kind in plot_kinds(res))


@over(lambda analysis: "predict" in analysis.row_methods and analysis.model not in (mv.Tree, mv.Cluster))
def test_a_row_is_held_out_whole(analysis):
    data, options = analysis.data().assign(w=WEIGHTS * 100), {"weights": "w"}
    res = analysis.fit(data, **options)
    held = res.cross_validate("loo")
    options |= {"priors": res.priors.to_dict()} if hasattr(res, "priors") else {}
    method, found = ("predict_proba", held.proba) if hasattr(held, "proba") else ("predict", held.predicted)
    rows = data.index[np.argsort(WEIGHTS)[[0, 30, -1]]]
    refits = [getattr(analysis.fit(data.drop(index=row), **options), method)(data.loc[[row]]) for row in rows]
    assert_close(found.loc[rows], pd.concat(refits))
