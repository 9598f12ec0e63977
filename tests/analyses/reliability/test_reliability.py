"""`reliability` against R, and on awkward items."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mvformula as mv
from tests.simulation import reliability as simulation
from tests.support import assert_close, assert_same, load, refused

AGREE, ITEMS = "~ cols('A?')", ["A1", "A2", "A3", "A4", "A5"]


@pytest.fixture
def bfi():
    return load("bfi")


@pytest.fixture
def complete(bfi):
    return bfi[ITEMS].dropna()


def flags(res):
    checks = res.diagnostics()
    return checks.index[checks["flagged"]].tolist()


def prints(res):
    """Return all that a fit says in English, having tried the other languages."""
    texts = [f"{res.summary(lang=lang)} {res.report(lang=lang)}" for lang in ("ko", "ja", "en")]
    assert not any("nan" in text.split() for text in texts)
    return " ".join(texts[-1].split())


class TestAgainstR:
    """From psych::alpha and alpha.ci, with omega from stats::factanal."""

    def test_a_reversed_item(self, bfi):
        res = mv.reliability(AGREE, bfi, reverse=["A1"])
        assert_close(res.coefficients, [0.70375589437, 0.71350155263, 0.71212935303], atol=1e-6)
        assert_close(res.conf_int(), [0.68574463505, 0.7210359628])
        assert_close(res.items.loc["A1"], [4.5876707272, 1.4045752685, 0.31140130058, 0.71797205657])
        assert_close(res.scores.head(), [4, 4.2, 3.8, 4.6, 4])
        assert_close(res.glance()[["mean", "sd"]], [res.scores.mean(), res.scores.std()])

    def test_items_that_were_not_reversed(self, bfi):
        with pytest.warns(mv.DataWarning, match=r"reverse=\['E1', 'E2'\]"):
            res = mv.reliability("~ cols('E?')", bfi)
        assert_close(res.coefficients, [-0.62413462776, -0.50665006849, 0.014714836077], atol=1e-6)
        assert_close(res.item_rest, [-0.26269204161, -0.35480336408, -0.0024364488219, -0.20167072114, -0.046923989221])
        assert (res.against, res.reversed) == (["E1", "E2"], [])
        assert "E1 and E2 run against" in prints(res)
        assert "α is negative" in res.report()

    def test_items_in_different_units(self):
        res = mv.reliability("~ murder + assault + urban_pop + rape", load("usarrests"))
        assert_close(res.coefficients, [0.332407352, 0.77433984364, 0.94423910891], atol=1e-5)
        assert_close(res.items["alpha_if_dropped"], [0.29521187487, 0.51695757472, 0.2867426005, 0.21732611605])
        assert "sd_ratio" in flags(res)

    def test_sampling_weights(self, complete):
        res = mv.reliability(AGREE, complete, "A1", weights=0.5 + np.arange(len(complete)) % 7 / 4)
        assert_close([res.alpha, res.omega], [0.70600319028, 0.71464054898], atol=1e-6)

    def test_ordinal_alpha_is_of_lavaans_correlations(self, bfi):
        res = mv.reliability(AGREE, bfi, "A1", cor="polychoric")
        assert_close(res.coefficients, [0.75960496125, 0.75960496125, 0.76963179974], atol=1e-5)
        assert all(words in prints(res) for words in ("Ordinal α", "ordinal α = .76"))
        assert "Cronbach" not in prints(res)
        assert_close(res.glance()["sd"], res.scores.std())
        with pytest.warns(UserWarning, match="bootstrap"):
            assert res.conf_int().isna().all(axis=None)

    def test_ranks(self, bfi):
        assert_close(mv.reliability(AGREE, bfi, "A1", cor="spearman").alpha, 0.73004922418)

    def test_em_is_of_lavaans_covariances(self, bfi):
        assert_close(mv.reliability(AGREE, bfi, "A1", missing="em").alpha, 0.70210348622, atol=1e-6)


class TestReversal:
    @pytest.mark.parametrize("names", ["A1", ("A1", "A1"), {"A1"}, pd.Index(["A1"]), np.array(["A1"]), [" Ａ１"]])
    def test_names_come_in_any_container(self, complete, names, reopened):
        assert reopened(mv.reliability(AGREE, complete, reverse=names)).reversed == ["A1"]

    @pytest.mark.parametrize(
        ("options", "word"),
        [
            ({"reverse": "a1"}, "Did you mean 'A1'"),
            ({"reverse": ["C1"]}, "not an item"),
            ({"reverse": "A1 + A2"}, "as a list"),
            ({"reverse": True}, "names of items"),
            ({"reverse": {"A1": False}}, "names of items"),
            *(({"limits": bad}, "limits must") for bad in [6, (6, 1), (1, 3, 6), "16", (1, np.inf), (None, 6)]),
        ],
    )
    def test_bad_options(self, bfi, options, word):
        with refused(word, error=mv.OptionError):
            mv.reliability(AGREE, bfi, **options)

    def test_the_ends_are_those_of_all_items(self, complete):
        data = complete.query("A1 < 5")
        res, wider = mv.reliability(AGREE, data, "A1"), mv.reliability(AGREE, data, "A1", limits=(1, 7))
        assert_close(res.scores, data.eval("A1 = 7 - A1").mean(axis=1))
        assert_close(wider.scores, res.scores + 1 / 5)
        assert "7 − x, for answers from 1 to 6" in prints(res)

    def test_ordered_categories_use_their_declared_ends(self, complete):
        data = complete.astype(pd.CategoricalDtype(range(8), ordered=True))
        assert_close(mv.reliability(AGREE, data, "A1").scores, (complete + 1).eval("A1 = 9 - A1").mean(axis=1))
        with refused("scored 1 to 8", error=mv.OptionError):
            mv.reliability(AGREE, data, "A1", limits=(0, 7))

    def test_truths_and_small_integers(self, complete):
        plain = mv.reliability(AGREE, (complete > 3) * 1.0, "A1")
        for kind in (bool, "uint8", "boolean"):
            assert_same(mv.reliability(AGREE, (complete > 3).astype(kind), "A1").scores, plain.scores)

    def test_data_may_not_contradict_limits(self, complete):
        with refused("'A1' has the value 6", "limits=(1, 5)", error=mv.DataError):
            mv.reliability(AGREE, complete, "A1", limits=(1, 5))

    def test_a_new_row_beyond_the_ends(self, complete):
        new = pd.DataFrame([[7, 1, 1, 1, 1]], columns=ITEMS)
        with pytest.warns(mv.DataWarning, match="'A1' has the value 7"):
            assert_close(mv.reliability(AGREE, complete, "A1").transform(new), 0.8)
        with refused("'A1' has the value 7", error=mv.DataError):
            mv.reliability(AGREE, complete, "A1", limits=(1, 6)).transform(new)

    def test_an_item_that_was_reversed_twice_is_named(self, complete):
        with pytest.warns(mv.DataWarning, match=r"'A2' runs.*reverse=\['A1'\]"):
            mv.reliability(AGREE, complete, ["A1", "A2"])

    def test_a_dropped_item_leaves_reverse(self, complete):
        res = mv.reliability(AGREE, complete, "A1")
        for name in ("A1", "A2"):
            assert_close(res.update(f"~ . - {name}").alpha, res.items.loc[name, "alpha_if_dropped"])


class TestAwkwardItems:
    def test_two(self, complete):
        res, r = mv.reliability("~ A2 + A3", complete), complete["A2"].corr(complete["A3"])
        assert_close([res.alpha_std, res.omega, *res.item_rest], [2 * r / (1 + r), None, r, r])
        assert res.items["alpha_if_dropped"].isna().all()
        assert "only two items" in prints(res)
        assert np.isfinite(res.bootstrap(5).table).all(axis=None)
        with refused("two items", error=mv.NotApplicableError):
            res.plot("dropped")

    @pytest.mark.parametrize(
        ("formula", "word"),
        [("~ A2", "two items"), ("~ A2 * A3", "single"), ("~ A2 + same", "'same'"), ("~ A2 + I(7 - A2)", "same total")],
    )
    def test_what_is_no_scale(self, complete, formula, word):
        with refused(word):
            mv.reliability(formula, complete.assign(same=3))

    def test_text_needs_an_order(self, complete):
        with refused("'A2'", "ordered=True", error=mv.DataError):
            mv.reliability(AGREE, complete.assign(A2=np.where(complete["A2"] > 3, "yes", "no")))

    @pytest.mark.parametrize("extra", ["A2", "A2 + A3 + A4"])
    def test_a_copy_or_a_total_is_named(self, complete, extra):
        res = mv.reliability("~ . - A1", complete.eval(f"extra = {extra}"))
        assert np.isnan(res.omega)
        assert "and extra follows from the others" in prints(res)

    def test_identical_items(self, complete):
        res = mv.reliability("~ A2 + b + c", complete.assign(b=complete["A2"], c=complete["A2"]))
        assert_close([res.alpha, *res.conf_int().iloc[0]], [1, 1, 1])
        assert "α = 1.00" in prints(res)

    def test_a_heywood_case_is_named(self):
        matrix = pd.DataFrame([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], [*"abc"], [*"abc"])
        res = mv.reliability("~ .", mv.from_cov(matrix, 100))
        assert res.heywood == ["a"]
        assert "Heywood case: a" in prints(res)
        assert res.items[["mean", "sd"]].isna().all(axis=None)

    @pytest.mark.parametrize("weights", [None, np.linspace(0.5, 2, 12)])
    def test_more_items_than_rows(self, weights):
        generator = np.random.default_rng(0)
        values = generator.normal(size=(12, 40)) + 3 * generator.normal(size=(12, 1))
        res = mv.reliability("~ .", pd.DataFrame(values).add_prefix("q"), weights=weights)
        covariances = np.cov(values.T, aweights=weights)
        assert_close([res.alpha, res.omega], [40 / 39 * (1 - covariances.trace() / covariances.sum()), None])
        assert "no more cases than items" in prints(res)

    def test_a_huge_item_leaves_the_others_their_digits(self, complete):
        res = mv.reliability("~ . - A1", complete.eval("A2 = A2 * 1e15"))
        assert_close(res.items.loc["A2", "alpha_if_dropped"], mv.reliability("~ A3 + A4 + A5", complete).alpha)

    def test_skewed_items_put_the_interval_in_doubt(self):
        generator = np.random.default_rng(0)
        for cuts in (simulation.EVEN_CUTS, simulation.SKEWED_CUTS):
            res = mv.reliability("~ .", simulation.answers(generator, 3000, cuts))
            assert ("too narrow" in res.report()) == (cuts is simulation.SKEWED_CUTS)


@given(seed=st.integers(0, 2**32 - 1), power=st.integers(-12, 12))
def test_a_common_unit_offsets_and_order_change_no_coefficient(seed, power):
    data, generator = load("bfi")[ITEMS[1:]].dropna().head(200), np.random.default_rng(seed)
    moved = (data + generator.integers(1000, size=4)) * 10.0**power
    moved = moved.sample(frac=1, random_state=generator).sample(frac=1, axis=1, random_state=generator)
    names = ["alpha", "lower", "upper", "alpha_std", "omega"]
    assert_close(*(mv.reliability("~ .", each).glance()[names] for each in (moved, data)), rtol=1e-6)


@pytest.mark.parametrize("missing", ["pairwise", "em"])
class TestGaps:
    def test_incomplete_rows_are_scored(self, bfi, missing, reopened):
        res = mv.reliability(AGREE, bfi, "A1", missing=missing)
        assert_close(res.scores.loc[bfi[ITEMS].dropna().index], mv.reliability(AGREE, bfi, "A1").scores)
        assert res.scores.between(1, 6).sum() == len(bfi)
        assert_same(reopened(res).transform(bfi), res.scores)
        assert res.transform(bfi.head(1) * np.nan).isna().all()
        assert "fewest cases" in prints(res)

    def test_without_gaps_nothing_changes(self, complete, missing):
        res = mv.reliability(AGREE, complete, "A1")
        assert_same(res.update(missing=missing).tables, res.tables)

    def test_with_sampling_weights_there_is_no_interval(self, bfi, missing):
        res = mv.reliability(AGREE, bfi, "A1", missing=missing, weights=bfi["age"] / 30.5)
        with pytest.warns(UserWarning, match="sampling weights and gaps"):
            assert res.conf_int().isna().all(axis=None)
        assert "CI" not in res.report()
        assert np.isfinite(res.bootstrap(3).table).all(axis=None)


class TestOtherSources:
    def test_a_matrix(self, complete):
        res, matrix = mv.reliability(AGREE, complete, "A1"), mv.from_cov(complete.cov(), 2709, means=complete.mean())
        published = mv.reliability(AGREE, matrix, "A1", limits=(1, 6))
        assert_same(published.tables, res.tables)
        assert_same(published.transform(complete), res.scores)
        endless = mv.reliability(AGREE, matrix, "A1")
        assert_close(endless.coefficients, res.coefficients)
        assert "ends of the scale are unknown" in prints(endless)
        with refused("limits=", error=mv.NotApplicableError):
            endless.transform(complete)

    @pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"missing": "pairwise"}])
    def test_dask(self, bfi, options):
        data = bfi.assign(w=bfi["age"] / 30.5)
        parts = dd.from_pandas(data, npartitions=3)
        eager, lazy = (mv.reliability(AGREE, rows, "A1", **options) for rows in (data, parts))
        assert_same(lazy.tables, eager.tables)
        assert lazy.report() == eager.report()
        assert_same(lazy.scores.compute(), eager.scores)

    def test_an_estimator(self, complete):
        scored = mv.as_estimator("reliability", reverse=["A1"]).fit_transform(complete)
        assert scored.shape == (len(complete), 1)
        assert_close(scored, mv.reliability(AGREE, complete, "A1").scores)


def test_the_interval_holds_its_level():
    study = simulation.INTERVALS[0]
    low, high = study.bounds(150, 0.999)
    assert all(low <= count <= high for count in study.counts(150).values())
