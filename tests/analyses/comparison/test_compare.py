import numpy as np
import pytest
from scipy.spatial import procrustes

import mvformula as mv
from tests.dealing import dealt
from tests.support import assert_close, assert_close_up_to_sign, load, refused, repeated, residuals

SEPALS = "species ~ sepal_length + sepal_width"


@pytest.fixture
def iris():
    return load("iris")


def estimates(comparison, model):
    """Return one model's estimates as variables by dimensions."""
    values = comparison.estimates[model].droplevel("quantity").dropna()
    return values.unstack("dimension").loc[values.index.unique("variable")]


def standard_error(by_fold):
    return np.std(by_fold, axis=0, ddof=1) / np.sqrt(len(by_fold))


def test_a_row_per_model_and_a_printed_column_per_model(iris):
    fits = {"linear": mv.lda(SEPALS, iris), "curved": mv.qda(SEPALS, iris), "tree": mv.tree(SEPALS, iris)}
    found = mv.compare(fits)
    for name, fit in fits.items():
        assert_close(found.table.loc[name, fit.glance().columns], fit.glance())
    lines = [line.split() for line in found.summary(digits=4).as_text().splitlines()]
    assert ["Quantity", *fits] in lines
    assert ["Hit", "rate,", "apparent", *(f"{rate:.4f}".lstrip("0") for rate in found.table["hit_rate"])] in lines
    assert list(mv.compare(*fits.values()).table.index) == ["Model 1", "Model 2", "Model 3"]


def test_signs_are_aligned_to_the_first():
    first = mv.lda("Depth ~ pH + Dens + Conduc", load("soils"))
    second = first.update(". ~ . + I(-N) + I(-Ca)")
    third = mv.lda("Depth ~ pH + Dens + I(-Conduc)", load("soils"))
    found = mv.compare(first, second, third)
    assert_close(estimates(found, "Model 1"), first.std_coef)
    assert_close_up_to_sign(estimates(found, "Model 2").loc[second.std_coef.index], second.std_coef)
    shared = ["pH", "Dens"]
    assert not np.allclose(third.std_coef.loc[shared], first.std_coef.loc[shared])
    assert_close(estimates(found, "Model 3").loc[shared], first.std_coef.loc[shared])


@pytest.mark.parametrize("weighted", [False, True])
def test_classifiers_share_their_folds(weighted):
    data = load("womenlf")
    weights = np.arange(len(data)) % 3 + 1 if weighted else np.ones(len(data), int)
    fits = [
        mv.lda("partic ~ hincome + children", data, weights=weights, priors="equal"),
        mv.qda("partic ~ hincome", data, weights=weights),
        mv.quant2("partic ~ region + children", data, weights=weights),
        mv.tree("partic ~ .", data, weights=weights),
    ]
    rates, sizes = [], []
    for held in dealt(fits[0], 4, 5, others=fits[1:]):
        train, test = repeated(data, weights - held.astype(int)), repeated(data, held.astype(int))
        rates.append([(fit.update(data=train, weights=None).predict(test) == test["partic"]).mean() for fit in fits])
        sizes.append(len(test))
    table, rates = mv.compare(fits, folds=4, seed=5).table, np.array(rates)
    for name, values in {"cv_hit_rate": rates, "cv_gain": rates - rates[:, :1]}.items():
        assert_close(table[name], np.average(values, axis=0, weights=sizes))
        assert_close(table[f"{name}_se"], standard_error(values))


def test_regressions_share_their_folds():
    data = load("birth_weight")
    fits = [mv.quant1("bwt ~ race + ui", data), mv.pcr("bwt ~ age + lwt + ui", data, 2), mv.tree("bwt ~ ui + ht", data)]
    errors = []
    for held in dealt(fits[0], 3, others=fits[1:]):
        train, test = data[held == 0], data[held > 0]
        errors.append([np.mean((np.ravel(fit.update(data=train).predict(test)) - test["bwt"]) ** 2) for fit in fits])
    table, explained = mv.compare(fits, folds=3).table, 1 - np.array(errors) / data["bwt"].var(ddof=0)
    assert_close(table["cv_rmse"], np.sqrt(np.mean(errors, axis=0)))
    assert_close(table["cv_rsquared"], explained.mean(axis=0))
    assert_close(table["cv_rsquared_se"], standard_error(explained))


def test_a_fold_per_row_gives_press():
    data = load("linnerud")
    y, x = data[["weight", "waist"]], data[["chins", "situps"]]
    press = ((residuals(y, x) / np.diag(residuals(np.eye(20), x))[:, None]) ** 2).mean(axis=0)
    fits = [function("weight + waist ~ chins + situps", data) for function in (mv.manova, mv.cancorr)]
    assert_close(mv.compare(fits, folds=20).table["cv_rsquared"], [1 - np.mean(press / y.var(ddof=0))] * 2)


def test_folds_are_seeded(iris):
    fits = mv.lda(SEPALS, iris), mv.qda(SEPALS, iris)
    first, again, other = (mv.compare(fits, folds=5, **options).table for options in ({}, {}, {"seed": 1}))
    assert first.equals(again)
    assert not first.equals(other)


def test_maps_are_laid_on_the_first():
    first = mv.mds("~ .", load("usarrests").head(15), method="classical")
    second = first.update(standardize=True)
    found = mv.compare(first, second)
    _, laid, disparity = procrustes(first.points, second.points)
    assert_close(found.table["disparity"], [0, disparity], atol=1e-12)
    assert_close(estimates(found, "Model 2"), laid * np.linalg.norm(first.points))


def test_components_are_matched_by_congruence():
    first = mv.pca("~ .", load("usarrests"), ncomp=2)
    second = first.rotate("varimax")
    found = mv.compare(first, second)
    a, b = first.loadings.to_numpy(), estimates(found, "Model 2").to_numpy()
    cosines = (a * b).sum(axis=0) / np.linalg.norm(a, axis=0) / np.linalg.norm(b, axis=0)
    assert_close(found.table["congruence"], [1, cosines.mean()])
    assert_close(b @ b.T, a @ a.T)
    assert cosines.min() > np.sqrt(0.5)


def test_components_in_another_order_are_put_back():
    data = load("bfi").dropna().head(400)
    first = mv.pca("~ N1 + N2 + N3 + C1 + C2 + C3", data, ncomp=2, rotation="varimax")
    second = first.update("~ . - N3 + C4 + C5")
    found = mv.compare(first, second)
    assert_close_up_to_sign(estimates(found, "Model 2").loc[second.loadings.index], second.loadings.iloc[:, ::-1])
    assert found.table["congruence"].min() > 0.95


def test_what_cannot_be_validated(iris):
    components, linear = mv.pca("~ . - species", iris), mv.lda(SEPALS, iris)
    with refused("predicts nothing", error=mv.NotApplicableError):
        mv.compare(components, components, folds=5)
    for folds in (1, 2.5, 151):
        with refused("folds", error=mv.OptionError):
            mv.compare(linear, linear, folds=folds)
    coded = iris.assign(species=np.repeat([1, 2, 3], 50))
    with refused("classes", "numbers", error=mv.DataError):
        mv.compare(mv.lda(SEPALS, coded), mv.tree(SEPALS, coded), folds=5)


def test_responses_in_another_order_validate_alike():
    fits = [mv.manova(f"{left} ~ chins", load("linnerud")) for left in ("weight + waist", "waist + weight")]
    assert_close(mv.compare(fits, folds=4).table["cv_gain"], [0, 0], atol=1e-12)


def test_labels_leave_the_names_of_fit_measures_alone():
    data = load("soils").rename(columns={"N": "n", "P": "p"})
    found = mv.compare(mv.lda("Depth ~ n", data), mv.lda("Depth ~ n + p", data))
    text = found.summary(labels={"n": "Nitrogen", "p": "Phosphorus"}).as_text()
    above, below = text.split("\nModel fit\n")
    assert "Nitrogen" in above
    assert "Nitrogen" not in below
    assert "Phosphorus" not in below


def test_max_rows_never_cuts_the_fit_measures(iris):
    found = mv.compare(mv.lda(SEPALS, iris), mv.qda(SEPALS, iris))
    assert "Hit rate" in found.summary(max_rows=2).as_text()
    assert "Hit rate" in found.summary().as_text(max_rows=2)


def test_fewer_components_are_matched_to_their_counterparts():
    five = mv.factor("~ .", load("bfi").iloc[:, :25], nfactors=5, rotation="oblimin")
    four = five.update(nfactors=4)
    forward, backward = (mv.compare(*fits).table["congruence"].iloc[1] for fits in [(five, four), (four, five)])
    assert_close(forward, backward)
    assert forward > 0.95


@pytest.mark.parametrize("weighted", [False, True])
def test_leaving_one_out_is_a_fold_for_each_case(iris, weighted):
    data = iris.iloc[50::4]
    weights = np.arange(len(data)) % 2 + 1 if weighted else np.ones(len(data), int)
    classifiers = [function(SEPALS, data, weights=weights) for function in (mv.lda, mv.qda)]
    regressions = [mv.manova(f"petal_width ~ {x}", data, weights=weights) for x in ("sepal_width", "petal_length")]
    for fits in classifiers, regressions:
        assert_close(mv.compare(fits, folds="loo").table, mv.compare(fits, folds=int(weights.sum())).table, atol=1e-12)
    assert "leave-one-out" in dict(mv.compare(regressions, folds="loo").summary().facts)["Validation"]


def test_without_a_seed_the_folds_are_still_shared():
    fit = mv.manova("sr ~ pop15", load("savings"))
    assert mv.compare(fit, fit, folds=5, seed=None).table["cv_gain_se"].tolist() == [0, 0]


def test_classes_under_other_names_are_the_same_response(iris):
    renamed = iris.assign(species=iris["species"].map({"setosa": "c", "versicolor": "a", "virginica": "b"}))
    assert mv.compare(mv.lda(SEPALS, iris), mv.lda(SEPALS, renamed), folds=5).table["cv_gain"].tolist() == [0, 0]
    with refused("different responses", error=mv.DataError):
        mv.compare(mv.lda(SEPALS, iris), mv.lda(SEPALS, iris.assign(species=np.roll(iris["species"], 1))))


@pytest.mark.parametrize("source", ["rows", "distances", "removed"])
def test_maps_are_matched_by_label(source):
    data = load("usarrests").head(12)

    def drawn(rows, **options):
        if source == "distances":
            return mv.mds(mv.distance("~ .", rows, **options), method="classical")
        fit = mv.mds("~ .", rows, method="classical", **options)
        if source == "removed":
            fit.remove_data()
        return fit

    first = drawn(data)
    same, shuffled = (
        mv.compare(first, drawn(rows, standardize=True)) for rows in (data, data.sample(frac=1, random_state=1))
    )
    assert same.table["disparity"].iloc[1] > 0.01
    assert_close(shuffled.table, same.table, atol=1e-12)
    assert_close(shuffled.estimates, same.estimates)
    with refused("different rows", data.index[0], error=mv.DataError):
        mv.compare(first, drawn(data.iloc[1:]))


def test_maps_are_not_matched_by_row_number_against_a_column_of_labels():
    table = load("iris").iloc[::10].reset_index(drop=True).assign(name=list("abcdefghijklmno"))
    turned = table.iloc[::-1].reset_index(drop=True)

    def maps(second, **options):
        pairs = ("~ sepal_length + sepal_width", table), ("~ petal_length + petal_width", second)
        return [mv.mds(formula, data, method="classical", **options) for formula, data in pairs]

    with refused("'Model 1' by row number", "column 'name'"):
        mv.compare(maps(turned))
    wanted = mv.compare(maps(table)).table["disparity"].tolist()
    assert mv.compare(maps(turned, id="name")).table["disparity"].tolist() == pytest.approx(wanted)
