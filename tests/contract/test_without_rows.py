"""Every fit can be saved, or stripped of its rows, and is then the same fit."""

import pickle
import zipfile
from io import BytesIO

import cloudpickle
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from tests.contract.analyses import PRIVATE, over
from tests.contract.test_contract import per_row
from tests.support import assert_same, plot_kinds, refused

every = over()
without_points = over(lambda analysis: analysis.model is not mv.MDS)
with_new_rows = over(lambda analysis: analysis.model is not mv.MDS and not analysis.of_pairs)


@pytest.fixture(params=["loaded", "stripped"])
def rowless(request, reopened):
    def stripped(res):
        res.remove_data()
        return pickle.loads(pickle.dumps(res))

    return {"loaded": reopened, "stripped": stripped}[request.param]


@every
def test_prints_the_same(analysis, rowless):
    res, back = analysis.fit(), rowless(analysis.fit())
    names = [name for name in res.tables if name != "casewise"]
    assert type(back) is type(res)
    assert list(back.tables) == names
    assert back.summary().as_text() == res.summary(tables=names).as_text()
    assert (back.report(), repr(back), back.nobs) == (res.report(), repr(res), res.nobs)
    assert_same(
        (back.params, back.tests, back.glance(), back.tidy()), (res.params, res.tests, res.glance(), res.tidy())
    )
    assert back.diagnostics().index.tolist() == res.diagnostics().index.tolist()


@with_new_rows
def test_applies_to_new_rows(analysis, rowless):
    res, back, new = analysis.fit(), rowless(analysis.fit()), analysis.data().iloc[::5]
    assert_same(per_row(back, analysis, new), per_row(res, analysis, new), rtol=1e-12, atol=1e-12)
    assert_same(back.augment(new), res.augment(new))


@every
def test_what_needs_the_rows_says_so(analysis, rowless):
    back = rowless(analysis.fit())
    for ask in (back.augment, back.update):
        with refused("rows", "update(data=", error=mv.NotApplicableError):
            ask()
    assert_same(back.update(data=analysis.data()).glance(), analysis.fit().glance())


@every
def test_draws_or_asks_for_the_rows(analysis, rowless):
    back = rowless(analysis.fit())
    assert back.plot().has_data() or back.plot().texts
    for kind in plot_kinds(back):
        try:
            back.plot(kind)
        except mv.NotApplicableError as error:
            assert "fitted rows" in str(error) or "cart" in str(error).lower()


@every
def test_saves_again_as_it_was(analysis, tmp_path):
    analysis.fit().save(tmp_path / "first")
    mv.load(tmp_path / "first").save(tmp_path / "second")
    assert mv.load(tmp_path / "second").summary().as_text() == mv.load(tmp_path / "first").summary().as_text()


def marked(analysis):
    """Return the data under row labels that can be searched for."""
    return analysis.data().rename(index=lambda label: f"{PRIVATE}-{label}")


def cells_in(content, data, analysis):
    """Count the measured cells, as they are or centred, whose bytes occur in the content."""
    numbers = data[list(analysis.numeric)]
    cells = np.concatenate([numbers, numbers - numbers.mean()], axis=None)
    if analysis.has_quantiles:
        cells = np.setdiff1d(cells, analysis.fit(data).numeric[["min", "q1", "median", "q3", "max"]])
    # The last bits depend on the order of a sum.
    return sum(cell.tobytes()[2:] in content for cell in cells)


@without_points
def test_a_file_holds_no_row(analysis, tmp_path):
    analysis.fit(data := marked(analysis)).save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
        sizes = [np.load(BytesIO(archive.read(name))).size for name in archive.namelist() if name.endswith(".npy")]
    assert PRIVATE.encode() not in content
    assert cells_in(content, data, analysis) == 0
    assert not any(repr(cell).encode() in content for cell in data[list(analysis.numeric)].to_numpy().ravel().tolist())
    assert sizes


@without_points
def test_a_stripped_pickle_holds_no_row(analysis):
    res = analysis.fit(data := marked(analysis))
    res.summary(), res.diagnostics(), res.augment()
    res.remove_data()
    content = pickle.dumps(res)
    assert PRIVATE.encode() not in content
    assert cells_in(content, data, analysis) == 0


@over(lambda analysis: analysis.model not in (mv.MDS, mv.Tree))
def test_a_file_does_not_grow_with_the_rows(analysis, tmp_path):
    sizes = []
    for times in (1, 20):
        analysis.fit(pd.concat([analysis.data()] * times, ignore_index=True)).save(tmp_path / "fit")
        sizes.append((tmp_path / "fit").stat().st_size)
    assert sizes[1] < 1.3 * sizes[0]


@with_new_rows
def test_a_dask_prediction_ships_no_fitted_row(analysis):
    res = analysis.fit(data := marked(analysis))
    res.summary()
    new = dd.from_pandas(analysis.data().head(4).round(1), npartitions=2)
    lazy = [getattr(res, method)(new) for method in (*analysis.row_methods, "augment")]
    content = cloudpickle.dumps(lazy).replace(PRIVATE.encode() + b"-", b"leaked")
    assert b"leaked" not in content
    assert cells_in(content, data, analysis) == 0


@every
def test_options_are_frozen(analysis):
    res = analysis.fit()
    with pytest.raises(AttributeError):
        res.model.missing = "raise"


@every
def test_a_summary_pickles(analysis):
    summary = analysis.fit().summary()
    assert str(pickle.loads(pickle.dumps(summary))) == str(summary)
