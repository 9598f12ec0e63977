"""Correspondence analysis against R, and against its own identities."""

from itertools import combinations

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mvformula as mv
from tests.analyses.ca.tables import cases_of, cells_of, smoking
from tests.support import assert_close, assert_close_up_to_sign, assert_same, expected, load, refused

ADDED = {"supplementary_rows": "nation", "supplementary_cols": ["drinks"]}


def extended():
    table = smoking().assign(drinks=[11, 17, 46, 78, 18])
    table.loc["nation"] = [42, 29, 20, 9, np.nan]
    return table.iloc[[0, 5, 1, 2, 3, 4], [4, 0, 1, 2, 3]]


def survey():
    data = load("student_survey")
    return data.assign(w=0.5 + np.arange(1, len(data) + 1) % 7 / 2)


@pytest.mark.parametrize("name", expected("ca", "smoking"))
def test_equals_r(name):
    check = assert_close_up_to_sign if name.endswith("coords") else assert_close
    check(getattr(mv.ca(extended(), **ADDED), name), expected("ca", "smoking")[name])


@pytest.mark.parametrize("seed", range(6))
def test_identities(seed):
    generator = np.random.default_rng(seed)
    cells = generator.poisson(8, generator.integers(2, 9, size=2)) + 1
    res, turned = mv.ca(cells), mv.ca(cells.T)
    test = stats.chi2_contingency(cells, correction=False)
    assert_close(res.tests.iloc[0, [1, 2, 4]], [test.statistic, test.dof, test.pvalue])
    assert_close((res.resid**2).to_numpy().sum(), test.statistic)
    assert (res.col_coords.max() >= -res.col_coords.min()).all()
    standard = res.col_coords / res.cancorr
    rebuilt = res.expected * (1 + res.row_coords @ standard.T)
    assert_close(rebuilt, cells)
    assert_close_up_to_sign(turned.col_coords, res.row_coords, atol=1e-12)
    assert_close(res.transform(cells * 3), res.row_coords, atol=1e-12)
    shuffled = pd.DataFrame(cells * 1e-9).sample(frac=1, random_state=0).iloc[:, ::-1]
    assert_close(mv.ca(shuffled).row_coords.sort_index(), res.row_coords, atol=1e-12)


def test_cases_cells_and_partitions_give_the_fit_of_their_table():
    table = extended().fillna(0).astype(int)
    res, cases = mv.ca(table, **ADDED), cases_of(table)
    fits = [
        mv.ca("staff ~ habit", cases, **ADDED),
        mv.ca("staff ~ habit", cells_of(table), weights="count", weight_type="frequency", **ADDED),
        mv.ca("staff ~ habit", dd.from_pandas(cases, npartitions=3), **ADDED),
    ]
    for other in fits:
        assert (other.nobs, other.row_coords.index[-1]) == (193, "nation")
        assert_same(other.tests, res.tests)
        assert_close(other.row_coords.loc[res.row_coords.index], res.row_coords)
        assert_close(other.transform(smoking()), res.row_coords.iloc[:5])
    fitted = cases.query("habit != 'drinks'")
    assert_close(fits[0].transform(fitted).groupby(fitted["staff"]).mean().loc[res.row_coords.index], res.row_coords)


class TestSamplingWeights:
    def test_is_describes_test_and_near_that_of_survey(self):
        res = mv.ca("Fold ~ Clap", survey(), weights="w")
        assert_close(res.tests.iloc[0, 1:], mv.describe("~ Clap", survey(), "Fold", weights="w").tests.iloc[0, 1:])
        # R's survey::svychisq, which refers to F.
        assert_close(res.tests["pvalue"], 0.2106, atol=0.01)
        assert "Rao–Scott" in str(res.summary())
        with refused("design effect", error=mv.NotApplicableError):
            res.adjusted_resid  # noqa: B018

    def test_supplementary_cases_enter_no_test(self):
        data = survey()
        res = mv.ca("Smoke ~ Clap", data, weights="w", supplementary_rows="Heavy")
        alone = mv.ca("Smoke ~ Clap", data.query("Smoke != 'Heavy'"), weights="w")
        assert_same((res.tests, res.resid), (alone.tests, alone.resid))
        assert res.nobs == alone.nobs
        assert_same(res.update(data=dd.from_pandas(data, npartitions=3)).tests, res.tests)


class TestDegenerateTables:
    def test_empty_lines_are_named_and_count_toward_no_df(self):
        table = smoking().assign(pipe=0)
        table.loc["temps"] = 0
        res = mv.ca(table)
        assert_same((res.tests, res.row_coords), (mv.ca(smoking()).tests, mv.ca(smoking()).row_coords))
        assert all(name in text for name in ("pipe", "temps") for text in (str(res.summary()), res.report()))
        placed = mv.ca(table, supplementary_rows="temps")
        assert placed.row_coords.loc["temps"].isna().all()
        assert placed.plot().has_data()

    def test_two_rows_have_one_axis(self):
        res = mv.ca(smoking().iloc[2:4])
        assert_close(res.row_cos2, [1, 1])
        assert "single axis" in res.report()
        assert len(res.plot().patches) == 6

    def test_independence(self):
        for precision in (np.float32, np.float64):
            with refused("independent", error=mv.DataError):
                mv.ca(np.outer([1, 3, 7], [0.1, 0.2, 0.7, 1.3]).astype(precision))

    def test_rows_of_one_profile_add_no_axis(self):
        assert len(mv.ca([[1, 2, 9], [3, 6, 27], [7, 1, 1]]).eigenvalues) == 1

    def test_a_point_at_the_origin_has_no_cosine(self):
        assert mv.ca([[1, 5], [5, 1], [2, 2]]).row_cos2.iloc[:, 0].isna().tolist() == [False, False, True]

    def test_ties_and_blocks_are_flagged(self):
        assert mv.ca(20 * np.eye(3) + 5).diagnostics()["flagged"]["tied_eigenvalues"]
        res = mv.ca(np.kron(np.eye(2), [[30, 10], [8, 25]]))
        assert_close(res.eigenvalues.iloc[0], 1)
        assert "blocks" in res.report()
        assert np.isfinite(res.bootstrap(30).table).all(axis=None)

    def test_a_light_point_that_makes_an_axis_is_named(self):
        table = smoking().assign(snuff=[9, 0, 0, 0, 0])
        assert "'snuff'" in mv.ca(table).report()


class TestCellsThatAreNoCounts:
    def test_decimals_have_no_test(self):
        res = mv.ca(smoking() / 1.93)
        assert_same(res.row_coords, mv.ca(smoking()).row_coords)
        assert res.tests[["statistic", "pvalue"]].isna().all(axis=None)
        assert "no χ² test" in res.report()
        with refused("counts", error=mv.NotApplicableError):
            res.bootstrap()

    def test_whole_percentages_are_doubted(self):
        shares = (100 * smoking().div(smoking().sum(axis=1), axis=0)).round()
        assert "percentages" in str(mv.ca(shares).summary())
        assert "percentages" not in str(mv.ca(smoking()).summary())

    def test_small_expected_counts(self):
        assert [mv.ca(smoking() * k).diagnostics()["flagged"]["expected_counts"] for k in (1, 5)] == [True, False]


class TestTableFit:
    def test_saved(self, reopened):
        table = extended().rename(index={"SM": 7})
        res = mv.ca(table, supplementary_rows=pd.Index(["nation"]), supplementary_cols="drinks")
        back = reopened(res)
        assert (str(back.summary()), back.report()) == (str(res.summary()), res.report())
        assert_same((back.transform(smoking()), back.augment()), (res.transform(smoking()), res.augment()))
        assert_same(back.update(data=table).row_coords, res.row_coords)
        with refused("update(data=", error=mv.NotApplicableError):
            back.update()

    def test_update_and_later_edits(self):
        table = smoking().astype(float)
        res = mv.ca(table)
        table.iloc[0, 0] = 99
        assert_same(
            res.update(supplementary_rows="JM").row_coords, mv.ca(smoking(), supplementary_rows="JM").row_coords
        )

    def test_bootstrap_is_that_of_the_cases(self):
        table = smoking() * 10
        fits = mv.ca(table), mv.ca("staff ~ habit", cases_of(table))
        one, other = (fit.bootstrap(300).table["std_err"].sort_index() for fit in fits)
        assert_close(one, other, rtol=0.25)

    def test_new_rows_are_matched_by_label(self):
        res = mv.ca(smoking())
        assert_same(res.transform(smoking().iloc[:1, ::-1].assign(other=3)), res.row_coords.iloc[:1])
        assert res.transform(smoking() * 0).isna().all(axis=None)
        with refused("heavy", error=mv.DataError):
            res.transform(smoking().drop(columns="heavy"))

    def test_columns_take_labels(self):
        assert "Never smoked" in str(mv.ca(smoking()).with_labels({"none": "Never smoked"}).summary())

    @pytest.mark.parametrize("options", [{"weights": [1] * 5}, {"data": smoking()}, {"supplementary_cols": "ligth"}])
    def test_bad_options(self, options):
        with refused(*options, error=mv.OptionError):
            mv.ca(smoking(), **options)


class TestMap:
    def test_labels_are_apart_on_one_scale(self):
        ax = mv.ca(extended(), **ADDED).plot()
        ax.figure.canvas.draw()
        assert {text.get_text() for text in ax.texts} >= {*extended().index, *extended().columns}
        assert not any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in ax.texts], 2))
        assert (ax.get_aspect(), ax.get_xlabel()) == (1, "Axis 1 (87.8%)")
        assert [text.get_text() for text in ax.get_legend().texts][:2] == ["staff", "staff (supplementary)"]

    @pytest.mark.parametrize(
        ("scaling", "powers"), [("row_principal", (0, 1)), ("col_principal", (1, 0)), ("biplot", (0.5, 0.5))]
    )
    def test_scalings(self, scaling, powers):
        res = mv.ca(smoking())
        lines = res.plot(scaling=scaling, dims=(1, 3)).lines
        for line, coords, power in zip(lines, (res.row_coords, res.col_coords), powers, strict=False):
            assert_close(line.get_xydata(), (coords / res.cancorr**power).iloc[:, [0, 2]])


def test_many_levels_are_refused_at_once():
    data = pd.DataFrame(np.random.default_rng(0).integers(4000, size=(20_000, 2)), columns=["a", "b"])
    with refused("Merge rare levels", error=mv.TooLargeError):
        mv.ca("a ~ b", data)


def test_a_measure_is_queried():
    with pytest.warns(mv.DataWarning, match="'Height' looks like a measure"):
        mv.ca("Height ~ Smoke", survey())


def test_an_estimator_scores_the_categories_of_x_by_y():
    cases = cases_of(smoking())
    scores = mv.as_estimator("ca").fit_transform(cases[["habit"]], cases["staff"])
    assert_close(scores, mv.ca("staff ~ habit", cases).scores)


def test_fits_of_one_table_compare():
    res = mv.ca(smoking())
    assert "heavy" in str(mv.compare(res, res.update(supplementary_rows="JM")).summary())


def test_a_third_variable_is_refused():
    with refused("quant3", error=mv.FormulaError):
        mv.ca("Fold ~ Clap + Sex", survey())
