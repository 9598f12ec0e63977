"""Which rows are held out together: given folds, groups, repeats, and folds that ignore the order of the rows."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import mvformula as mv
from mvformula.data.ordering import ranks_by
from mvformula.errors import DataError, DataWarning, OptionError
from tests.dealing import dealt
from tests.support import assert_close


def visits(n=120):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"arm": rng.choice(list("uvw"), n), "x": rng.normal(size=n), "z": rng.normal(size=n)})
    data["y"] = (data["x"] + rng.normal(size=n)).round()
    return data.assign(
        sick=1 * (data["y"] > 0),
        person=rng.integers(30, size=n),
        site=np.arange(n) % 4,
        count=rng.integers(1, 4, n),
        survey=rng.uniform(0.5, 3, n),
    ).set_axis(rng.permutation(n) + 500)


DATA = visits()
LDA = mv.lda("sick ~ x + z", DATA)


def by_hand(fit, data, labels):
    parts = [fit.update(data=data[labels != each]).predict_proba(data[labels == each]) for each in np.unique(labels)]
    return pd.concat(parts).loc[data.index]


@pytest.mark.parametrize("weights", [None, "count", "survey"])
@pytest.mark.parametrize("options", [{"folds": "site"}, {"folds": "loo", "groups": "site"}])
def test_given_folds_and_groups_left_out_are_refits(weights, options):
    fit = LDA.update(weights=weights)
    held, expected = fit.cross_validate(**options), by_hand(fit, DATA, DATA["site"])
    assert_close(held.proba, expected)
    assert_close(held.hit_rate, np.average(expected.idxmax(axis=1) == DATA["sick"], weights=DATA.get(weights)))


def test_labels_follow_their_rows_past_incomplete_ones():
    data = DATA.assign(x=DATA["x"].mask(DATA["person"] < 3), site=DATA["site"].mask(DATA["person"] < 2))
    fit, complete = LDA.update(data=data), data.dropna()
    logit, expected = smf.logit("sick ~ x", data).fit(disp=0), by_hand(fit, complete, complete["site"])
    site = data["site"]
    for folds in "site", site.to_numpy(), site.sort_index(), complete["site"], list(complete["site"].map(str)):
        assert_close(fit.cross_validate(folds).proba, expected)
        assert_close(mv.compare(logit, fit, folds=folds).validations["Model 2"].proba, expected)
    assert_close(fit.update(data=data.set_index("site", append=True)).cross_validate("site").proba, expected)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"folds": "cite"}, OptionError, "no column 'cite'"),
        ({"folds": [1, 2]}, OptionError, "one entry for each row"),
        ({"folds": 2.5}, OptionError, "folds"),
        ({"folds": DATA["site"].reset_index(drop=True)}, DataError, "row labels"),
        ({"folds": DATA["site"].replace(3, np.nan)}, DataError, "no label for 30"),
        ({"groups": np.ones(120)}, DataError, "only the label"),
        ({"folds": "site", "groups": "person"}, DataError, "folds part the rows"),
        ({"holdout": DATA["site"] == 0, "groups": "person"}, DataError, "mask parts the rows"),
        ({"holdout": DATA, "groups": "person"}, OptionError, "none of those is held out"),
        ({"holdout": 0.3, "folds": DATA["site"]}, OptionError, "not both"),
        ({"folds": 5, "groups": "site"}, OptionError, "more than the 4 groups"),
        ({"folds": "loo", "repeats": 2}, OptionError, "count of folds"),
        ({"holdout": 0.3, "repeats": 2}, OptionError, "count of folds"),
        ({"repeats": 0}, OptionError, "repeats"),
    ],
)
def test_what_makes_no_folds_is_named(options, error, words):
    with pytest.raises(error, match=words):
        LDA.cross_validate(**options)


def test_a_class_in_one_fold_counts_as_errors_with_a_warning():
    with pytest.warns(DataWarning, match="class 'u'"):
        held = mv.lda("arm ~ x", DATA).cross_validate(np.where(DATA["arm"] == "u", 0, DATA["site"]))
    assert held.confusion.loc["u", "u"] == 0


@pytest.mark.parametrize("people", [40, 6_000])
def test_groups_stay_whole_and_classes_are_spread(people):
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(people), rng.integers(1, 4, people))
    data = pd.DataFrame({"x": rng.normal(size=len(person)), "g": person % 4 == 0, "person": person})
    fit = mv.lda("g ~ x", data)
    folds = np.array(dealt(fit, 5, groups="person", repeats=2)).reshape(2, 5, -1)
    assert (folds.sum(axis=1) == 1).all()
    assert not np.array_equal(*np.sort(folds @ data["x"].to_numpy()))
    for labels in folds.argmax(axis=1):
        assert pd.Series(labels).groupby(person).nunique().max() == 1
        assert np.ptp(pd.crosstab(labels, data["g"]).to_numpy(), axis=0).max() <= 3
    held = data.index.isin(fit.cross_validate(holdout=0.3, groups="person").proba.index)
    assert not set(person[held]) & set(person[~held])
    assert_close(pd.Series(held).groupby(data["g"]).mean(), [0.3, 0.3], atol=0.06)


def test_repeats_do_not_shrink_the_standard_error():
    fits = [mv.manova("y ~ z", DATA), mv.manova("y ~ x", DATA)]
    each = [
        mv.compare(fits, folds=labels).table
        for labels in np.array(dealt(fits[0], 5, repeats=4)).reshape(4, 5, -1).argmax(axis=1)
    ]
    table = mv.compare(fits, folds=5, repeats=4).table
    assert_close(table["cv_rsquared"], np.mean([one["cv_rsquared"] for one in each], axis=0))
    assert_close(table["cv_gain_se"] ** 2, np.mean([one["cv_gain_se"] ** 2 for one in each], axis=0))
    assert_close(LDA.cross_validate(repeats=3).confusion.sum().sum(), 120)


@pytest.mark.parametrize("weights", [None, "count", "survey"])
@pytest.mark.parametrize("options", [{"folds": 4}, {"folds": 4, "groups": "person", "repeats": 2}, {"holdout": 0.3}])
def test_folds_ignore_row_order_units_and_the_order_of_levels(weights, options):
    shuffled = DATA.sample(frac=1, random_state=0)
    recoded = shuffled.astype({"arm": pd.CategoricalDtype(list("wuv")), "sick": pd.CategoricalDtype([1, 0])})
    for fit, measure in (LDA, "hit_rate"), (mv.manova("y ~ x + arm", DATA), "rsquared"):
        found = [
            getattr(fit.update(data=data, weights=weights).cross_validate(**options), measure)
            for data in (DATA, shuffled, shuffled.reset_index(drop=True), shuffled.reset_index(), recoded)
            for data in (data, data.assign(x=data["x"] * 1000 + 5, y=data["y"] / 7))
        ]
        assert_close(found, found[:1] * 10)


def test_folds_depend_only_on_the_columns_in_use():
    odd = DATA.assign(notes=[[k] for k in range(120)], junk=DATA["z"].to_numpy()[::-1])
    odd = odd[["notes", "junk", *DATA]]
    for fit in LDA, mv.tree("C(sick) ~ z + x", DATA, prune="min"):
        for other in fit.update(data=odd), pickle.loads(pickle.dumps(fit)):
            assert np.array_equal(dealt(other, 5), dealt(LDA, 5))
    assert np.array_equal(dealt(mv.lda("sick ~ . - junk", odd[["junk", "x", "z", "sick"]]), 5), dealt(LDA, 5))
    logit = smf.logit("sick ~ x + z", odd).fit(disp=0)
    assert_close(mv.compare(logit, LDA, folds=5).validations["Model 2"].proba, LDA.cross_validate(5).proba)


def test_groups_are_dealt_alike_for_every_fit_of_a_response():
    assert np.array_equal(dealt(mv.tree("C(sick) ~ arm", DATA), 5, groups="person"), dealt(LDA, 5, groups="person"))


def test_compare_ignores_row_order_where_the_first_fit_has_ties():
    tables = [
        mv.compare(mv.lda("sick ~ arm", data), LDA.update(data=data), folds=5).table
        for data in (DATA, DATA.sample(frac=1, random_state=0).reset_index(drop=True))
    ]
    assert_close(*(table["cv_gain_se"] for table in tables))
    assert_close(tables[0]["cv_hit_rate"].iloc[0], mv.lda("sick ~ arm", DATA).cross_validate(5).hit_rate)


@pytest.mark.parametrize(
    ("fit", "folds"),
    [
        (partial(mv.lda, "sick ~ x * ward + arm"), "site"),
        (partial(mv.lda, "sick ~ x + ward", weights="survey"), "loo"),
        (partial(mv.lda, "sick ~ x + ward", stepwise=True, force="ward"), "loo"),
        (partial(mv.quant2, "sick ~ arm + ward"), "loo"),
        (lambda data: smf.probit("sick ~ z + ward", data).fit(disp=0), "site"),
    ],
)
def test_a_level_of_one_fold_is_predicted_alike_under_any_reference(fit, folds):
    ward = DATA["site"] if folds == "site" else DATA["site"].mask(np.arange(120) == 7, 4)
    ward = ward.where(ward != 3, 2) if folds == "site" else ward
    found = []
    for levels in np.unique(ward), np.unique(ward)[::-1], np.roll(np.unique(ward), 2):
        res = fit(DATA.assign(ward=pd.Categorical(ward, levels)))
        found.append(mv.compare(res, LDA.update(weights=getattr(res, "options", LDA.options).weights), folds=folds))
    for other in found[1:]:
        assert_close(other.validations["Model 1"].proba, found[0].validations["Model 1"].proba, atol=1e-7)


def test_a_level_of_one_fold_gets_the_mean_over_the_other_levels():
    held, rest = DATA[DATA["site"] == 0], DATA[DATA["site"] > 0]
    refit = smf.ols("y ~ x * C(site)", rest).fit()
    expected = np.mean([refit.predict(held.assign(site=site)) for site in rest["site"]], axis=0)
    assert_close(mv.manova("y ~ x * C(site)", DATA).cross_validate("site").predicted[held.index], expected)


def test_a_tree_pruned_by_rows_warns_when_validated_by_groups():
    with pytest.warns(DataWarning, match="part the groups"):
        mv.tree("C(sick) ~ x", DATA, prune="1se").cross_validate(3, groups="person")


def test_a_tree_with_groups_does_not_learn_its_people_by_heart(reopened):
    generator = np.random.default_rng(0)
    people = pd.DataFrame(generator.normal(size=(60, 4))).add_prefix("x").assign(g=list("ab") * 30, person=range(60))
    visits = pd.concat([people] * 8, ignore_index=True)
    by_rows, by_people = mv.tree("g ~ . - person", visits), mv.tree("g ~ .", visits, groups="person")
    assert by_people.rules().tolist() == by_rows.rules().tolist()
    assert by_people.prune("1se").n_leaves <= 3 < 8 <= by_rows.prune("1se").n_leaves
    held = by_people.cross_validate()
    assert_close(held.proba, by_rows.cross_validate(groups="person").proba)
    assert_close(by_people.cp_table["cv_error"].iloc[-1] / 2, 1 - held.hit_rate, atol=0.02)
    assert by_people.prune("1se").cross_validate(3).scheme == "3-fold, grouped by person"
    assert "the rows of each person stay together" in str(reopened(by_people).summary())
    assert pickle.loads(pickle.dumps(by_people)).cross_validate().hit_rate == held.hit_rate
    with pytest.raises(mv.OptionError, match="no column 'persn'"):
        mv.tree("g ~ x0", visits, groups="persn")


def test_a_logit_beside_lda_by_groups():
    logit = smf.logit("sick ~ x", DATA).fit(disp=0)
    found = mv.compare({"logit": logit, "lda": LDA}, folds=3, groups="person")
    assert "loo_hit_rate" not in found.table
    assert "The priors of 'lda'" in str(found.summary())
    assert "The priors" not in str(mv.compare(logit, LDA.update(priors="proportional"), folds=3).summary())
    assert "ROC curve of sick" in str(found.validations["logit"].roc().summary())


def test_proportional_priors_are_those_of_the_other_rows():
    fit, labels = LDA.update(priors="proportional"), DATA["site"].mask((DATA["sick"] == 1) & (DATA["z"] > 0), 0)
    assert_close(fit.cross_validate(labels).proba, by_hand(fit, DATA, labels))


def test_choices_within_a_fit_ignore_row_order():
    def chosen(data):
        return [
            *mv.tree("y ~ x + z", data, "cart", prune="min").cp_table["cv_error"],
            *mv.pca("~ x + z + y", data, ncomp="cv").held_out_errors(),
            *mv.pcr("y ~ x + z + count", data, "cv").held_out_rsquared,
        ]

    assert_close(chosen(DATA.sample(frac=1, random_state=1).reset_index(drop=True)), chosen(DATA))


def test_ranks_are_those_of_sorting_by_every_key():
    table = pd.DataFrame(np.random.default_rng(0).integers(3, size=(3_000, 9)))
    group = table.groupby(list(table)).ngroup()
    assert np.array_equal(
        ranks_by((table[name].to_numpy().take for name in table), 3_000), group.rank(method="min") - 1
    )


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"folds": "site"}, "4 folds given by site"),
        ({"folds": DATA["person"] % 2}, "2 given folds"),
        ({"groups": "site"}, "leave-one-group-out by site"),
        ({"folds": 3, "groups": DATA["person"], "repeats": 2}, "3-fold, grouped by person, repeated 2 times"),
        ({"holdout": 0.3, "groups": "site"}, "25% held out, grouped by site"),
    ],
)
def test_the_scheme_is_named(options, name):
    held = LDA.cross_validate(**options)
    assert held.scheme == name
    assert "교차검증" in (text := str(held.summary(lang="ko"))) or "검증 표본" in text
