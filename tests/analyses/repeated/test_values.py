"""The numbers of `repeated`. The tables are those of R's afex (`aov_car`, age centred), car and emmeans."""

import dask.dataframe as dd
import numpy as np
import pytest
from scipy import stats

import mvformula as mv
from tests.analyses.repeated.data import trial
from tests.support import TEST_COLUMNS, assert_close, assert_same, refused

TERMS = ["sex", "phase", "group:hour", "group:age:phase:hour"]
AFEX = {
    (2, "gg", None): [
        [1.0, 22.0, 2.81664846, 0.0980187821, 0.107441422],
        [1.0, 22.0, 2.88567636, 0.00986973652, 0.103470366],
        [3.92572438, 43.1829682, 1.97822641, 0.00545187755, 0.115970794],
        [3.72043829, 40.9248212, 0.300821219, 0.00122174795, 0.86357123],
    ],
    (3, "hf", ("sex", "age")): [
        [1.0, 22.0, 2.36467556, 0.077145479, 0.138369155],
        [1.0, 22.0, 1.20516043, 0.00350787486, 0.284163114],
        [4.30658618, 47.372448, 1.8348231, 0.00428090004, 0.133368884],
        [4.05019703, 44.5521673, 0.300821219, 0.00103436138, 0.877891055],
    ],
}
WILKS = [[0.900162997, 0.739399448, 3.0, 20.0], [0.920446944, 0.282126114, 6.0, 40.0]]
MAUCHLY = [[0.367450067, 0.000920006542], [0.346267949, 0.000539084914]]
MEANS = [[20.8660162, 0.914456195, 18.9695501, 22.7624823], [19.7176671, 1.36833689, 16.87991, 22.5554241]]
TUKEY = [
    [0.289507938, 0.260524196, -0.658171267, 0.990726968],
    [1.06793198, 1.43116804, -4.13806503, 0.999707295],
    [-0.67140221, 1.25643163, -5.24178049, 0.999988888],
]
BY_HOUR = [
    [0.841167271, 1.73242823, -3.64792079, 1.0],
    [-0.825703914, 1.40275655, -4.4605429, 1.0],
    [-1.66687119, 1.58693487, -5.77895515, 0.914847584],
]
TRENDS = [1.45730872, 0.624494847, -0.895384252]
PAIR = ["estimate", "se", "lower", "adjusted_pvalue"]


def full(data=None, **options):
    within = {"phase": [0, 1], "hour": [0, 1, 2, 3]}
    data = trial() if data is None else data
    return mv.repeated("cols('y*') ~ group * sex + group * age", data, within=within, **options)


@pytest.mark.parametrize(("typ", "correction", "observed"), AFEX)
def test_afex(typ, correction, observed):
    found = full(typ=typ).anova_table(correction, observed).loc[TERMS]
    columns = ["df_num", "df_denom", "statistic", "generalized_eta_sq", "pvalue"]
    assert_close(found[columns], AFEX[typ, correction, observed], rtol=1e-7)


def test_car():
    res = full(typ=3)
    assert_close(res.mv_test().xs("wilks", level=1).loc[["hour", "group:phase:hour"]].iloc[:, :4], WILKS, rtol=1e-7)
    assert_close(res.sphericity_test()[["value", "pvalue"]], MAUCHLY, rtol=1e-7)


def test_emmeans():
    res = full(typ=3)
    assert_close(res.marginal_means("group:hour").iloc[[0, 6]], MEANS, rtol=1e-7)
    assert_close(res.pairwise("group:hour", adjust="tukey")[PAIR].iloc[[0, 3, 10]], TUKEY, rtol=1e-6)
    assert_close(res.pairwise("group", by="hour")[PAIR].iloc[9:], BY_HOUR, rtol=1e-7)
    assert_close(res.trend_tests("hour").loc["hour", "statistic"], np.square(TRENDS), rtol=1e-7)


def test_two_occasions_are_a_paired_t():
    data = trial()
    res, paired = mv.repeated("y1 + y2 ~ 1", data), stats.ttest_rel(data["y1"], data["y2"])
    assert_close(res.tests.loc["time", ["statistic", "pvalue"]], [paired.statistic**2, paired.pvalue])
    assert_close(res.pairwise()[["lower", "upper"]].iloc[0], paired.confidence_interval())
    assert res.sphericity_test().empty
    assert "Mauchly" not in res.report() + str(res.summary())
    assert "two levels" in str(res.sphericity_test().summary())


@pytest.mark.parametrize("typ", [1, 2, 3])
@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).lognormal(0, 0.4, 26)])
def test_empty_cells_give_the_manova_of_a_sum_and_of_a_difference(typ, weights):
    data = trial().query("group != 'top' or sex == 'm'")
    options = {"typ": typ, "weights": weights}
    tests = mv.repeated("y1 + y2 ~ group * sex + age", data, **options).tests
    for response, rows in (("I(y1 + y2)", slice(4)), ("I(y1 - y2)", slice(5, None))):
        expected = mv.manova(f"{response} ~ group * sex + age", data, **options).univariate_tests()
        assert_close(tests[rows], expected[TEST_COLUMNS])


def test_type_3_with_an_empty_cell_weighs_the_cells_as_sas_does():
    data = trial().query("group != 'low' and (group != 'top' or sex == 'm')")
    res = mv.repeated("y1 + y2 ~ group * sex", data, typ=3)
    cells = (data["y1"] - data["y2"]).groupby([data["group"], data["sex"]])
    # These shares give the shortest estimable function over the indicators of both factors and of their cells.
    shares, error = np.array([2, 1, 2]) / 5, (cells.var() * (cells.size() - 1)).sum() / (len(data) - 3)
    expected = (shares @ cells.mean()) ** 2 / (shares**2 @ (1 / cells.size())) / error
    assert_close(res.tests.loc["time", "statistic"], expected)
    with pytest.warns(UserWarning, match="cannot be estimated"):
        assert res.marginal_means("group:time")["mean"].isna().tolist() == [False, False, True, True]
    with pytest.warns(UserWarning, match="cannot be estimated"):
        assert res.pairwise("time", by="group")["estimate"].isna().tolist() == [False, True]


@pytest.mark.parametrize("weights", [None, np.random.default_rng(1).lognormal(0, 0.4, 31)])
def test_units_origins_and_the_order_of_occasions_change_no_test(weights):
    data, options = trial(), {"typ": 3, "weights": weights}
    res = mv.repeated("y1 + y2 + y3 + y4 ~ group * age", data, **options)
    data[["y1", "y2", "y3", "y4"]] = data[["y1", "y2", "y3", "y4"]] * -1e-9 + 1e-6
    other = mv.repeated("y3 + y1 + y4 + y2 ~ group * age", data.eval("age = 1990 - 12 * age"), **options)
    for name in ("mv_test", "sphericity_test"):
        assert_same(getattr(other, name)(), getattr(res, name)(), rtol=1e-6)
    assert_same(other.tests, res.tests, rtol=1e-6)


def test_a_constant_baseline_is_an_occasion():
    data = trial()
    changes = data.assign(y2=data["y2"] - data["y1"], y3=data["y3"] - data["y1"], y1=0)
    res, plain = (mv.repeated("y1 + y2 + y3 ~ group", each) for each in (changes, data))
    assert_same(res.tests.iloc[1:], plain.tests.iloc[1:])
    assert "Set aside" not in str(res.summary())


def test_identical_occasions_keep_their_df():
    data = trial().eval("y2 = y1 + 0.1")
    res = mv.repeated("y1 + y2 + y3 ~ 1", data)
    assert res.anova_table(None).loc["time", "df_num"] == 2
    with pytest.warns(UserWarning, match="determine others"):
        assert_close(res.sphericity_test().loc["time", ["value", "gg"]], [np.nan, 0.5])
    with pytest.warns(UserWarning, match="same in every subject"):
        assert res.pairwise()["pvalue"].isna().tolist() == [True, False, False]
    alike = mv.repeated("y1 + y2 ~ group", data)
    assert alike.tests["pvalue"].isna().tolist() == [False, True, True]
    assert "error variance was zero" in alike.report()


def test_more_occasions_than_subjects():
    data = trial().iloc[:4]
    res, y = mv.repeated("cols('y*') ~ 1", data), data.filter(like="y").to_numpy()
    products = np.cov((y - y.mean(axis=1, keepdims=True)).T)
    assert_close(res.tests.loc["time", "df_num"], np.trace(products) ** 2 / (products**2).sum())
    with pytest.warns(UserWarning, match="too few subjects"):
        assert res.mv_test()["pvalue"].isna().all()
    assert "nan" not in f"{res.summary()} {res.report()}".split()


def test_trends_follow_the_spacing_of_the_levels():
    data, weeks = trial(), [0, 1, 4, 12]
    res = mv.repeated("y1 + y2 + y3 + y4 ~ 1", data, within={"week": weeks})
    slopes = np.polyfit(weeks, data[["y1", "y2", "y3", "y4"]].T, 1)[0]
    assert_close(res.trend_tests()["pvalue"].iloc[0], stats.ttest_1samp(slopes, 0).pvalue)
    assert_close(res.update(within="visit").trend_tests(scores=weeks), res.trend_tests())
    assert "0, 1, 4, 12" in str(res.trend_tests().summary())


def test_dask():
    data = trial().assign(w=np.random.default_rng(2).lognormal(0, 0.3, 31))
    res, plain = (full(each, typ=3, weights="w") for each in (dd.from_pandas(data, 3), data))
    assert_same(res.tables, plain.tables)
    assert_close(res.predict().compute(), plain.predict())


def test_profile_draws_the_marginal_means():
    res = full()
    drawn = [bars.lines[0].get_ydata() for bars in res.plot(term="group:hour").containers]
    assert_close(np.ravel(drawn).astype(float), res.marginal_means("group:hour")["mean"])


@pytest.mark.parametrize(
    ("formula", "within", "words"),
    [
        ("y1 ~ group", "time", ["two levels", "subject="]),
        ("y1 + y2 ~ group", "group", ["'group'", "both"]),
        ("y1 + y2 + y3 ~ 1", {"a": [1, 2], "b": [1, 2]}, ["2 x 2", "4 columns"]),
        ("y1 + y2 ~ 1", {"a": [1, 1]}, ["once"]),
        ("y1 + y2 ~ 1", ["a", "b"], ["levels"]),
        ("y1 + sex ~ 1", "time", ["'sex'", "numbers"]),
        ("y1 + y2 ~ 1", None, ["within"]),
    ],
)
def test_refusals(formula, within, words):
    with refused(*words):
        mv.repeated(formula, trial(), within=within)


def test_a_centred_variable_keeps_its_name_and_shows_its_codes():
    data = trial().assign(dose=np.arange(31) % 3 + 1)
    report = mv.repeated("y1 + y2 ~ sex * dose + sex * log(age)", data).report()
    assert "dose and log(age), were centred" in report
    assert "3 values of dose, from 1 to 3" in report


def test_as_an_estimator():
    data = trial()
    estimator = mv.as_estimator("repeated", "~ group").fit(data[["group"]], data[["y1", "y2"]])
    assert_close(estimator.predict(data[["group"]]), mv.repeated("y1 + y2 ~ group", data).predict())


def test_sequential_sums_with_an_empty_cell():
    # R: aov(y ~ group * sex * time + Error(id / time)), and with sex first for the type 2 rows of group.
    data, formula = trial().query("group != 'ctl' or sex == 'm'"), "y1 + y2 + y3 ~ group * sex"
    expected = [0.7169196903, 4.78876041, 0.6268054281, 0.4523604102, 0.7620694928, 0.01995854328, 1.280859129]
    assert_close(mv.repeated(formula, data, typ=1).tests["statistic"], expected)
    expected[0], expected[4] = 0.3350673356, 0.7014126594
    assert_close(mv.repeated(formula, data, typ=2).tests["statistic"], expected)
