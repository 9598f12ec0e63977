"""What every analysis and every Results promises."""

import inspect
import pickle
import re
import warnings
from contextlib import suppress

import docx
import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot as plt
from openpyxl import load_workbook
from statsmodels.base import model as statsmodels_base
from statsmodels.iolib import summary2

import mvformula as mv
from tests.contract.analyses import ANALYSES, PRIVATE, over
from tests.support import TEST_COLUMNS, assert_close, assert_same, plot_kinds, refused, repeated

every = over()
with_new_rows = over(lambda analysis: analysis.row_methods)
FORMATS = ("as_text", "as_html", "as_latex", "as_markdown")


def findings(res, analysis):
    """Collect the numbers of a fit that do not depend on how its rows are labelled or stored."""
    tables = {name: table for name, table in res.tables.items() if name not in analysis.row_tables}
    return tables | {"(tests)": res.tests, "(glance)": res.glance(), "(checks)": res.diagnostics()[TEST_COLUMNS]}


def assert_same_fit(one, other, analysis):
    assert_same(findings(one, analysis), findings(other, analysis))


def without_folds(found):
    """Leave out the cross-validated figures: random folds are dealt by row position."""
    kept = {}
    for name, table in found.items():
        rows, columns = ([not str(label).startswith("cv_") for label in axis] for axis in table.axes)
        kept[name] = table.loc[rows, columns]
    return kept


def per_row(res, analysis, new=None):
    """Put what each method gives for the rows side by side."""
    parts = []
    for method in analysis.row_methods:
        given = getattr(res, method)(new)
        parts += given if isinstance(given, tuple) else [given]
    return pd.concat(parts or [res.augment(new).drop(columns="w", errors="ignore")], axis=1)


def fitted_rows(analysis, data=None):
    """Say how to ask for the fitted rows so that the answer equals that for new ones to full precision."""
    return (analysis.data() if data is None else data) if analysis.places_by_iteration else None


def with_gaps(data, column, positions):
    return data.assign(**{column: data[column].mask(np.isin(np.arange(len(data)), positions))})


def relabelled(analysis, name, level):
    """Fit with another name for the variable, and with every level put into a template."""
    data = analysis.data()
    for factor in analysis.factors:
        data[factor] = data[factor].map(level.format)
    formula = analysis.formula.replace(analysis.variable, f"`{name}`")
    return analysis.fit(data.rename(columns={analysis.variable: name}), formula)


def test_every_public_model_is_in_the_registry():
    public = (getattr(mv, name) for name in mv.__all__)
    models = {item for item in public if inspect.isclass(item) and issubclass(item, mv.Model)} - {mv.Model}
    assert models == {analysis.model for name, analysis in ANALYSES.items() if name != "documented"}


@every
class TestMembers:
    def test_identity(self, analysis):
        res = analysis.fit()
        assert isinstance(res, mv.Results)
        assert isinstance(res.model, analysis.model)
        assert (res.formula, res.nobs) == (analysis.formula, len(analysis.data()))

    def test_signature_shows_the_common_arguments(self, analysis):
        parameters = inspect.signature(analysis.function).parameters
        assert [parameters[name].default for name in ("data", "weights", "missing")] == [None, None, "drop"]
        assert "weights" in analysis.function.__doc__

    def test_summary(self, analysis):
        res = analysis.fit()
        summary = res.summary()
        assert isinstance(summary, summary2.Summary)
        assert str(summary) == repr(summary) == summary.as_text()
        assert summary._repr_html_() == summary.as_html()
        assert analysis.formula in summary.as_text()
        assert len(summary.tables) == len(res.tables)
        for name in FORMATS:
            text = getattr(summary, name)()
            assert f"{res.nobs} used" in text
            assert not {"nan", "NaN", "None"} & set(text.replace(">", " ").replace("<", " ").split())

    def test_shows_itself_as_a_last_line(self, analysis):
        res = analysis.fit()
        assert analysis.formula in repr(res)
        assert "<table" in res._repr_html_()

    def test_tables_are_numeric(self, analysis):
        tables = analysis.fit().tables
        assert tables
        for name, table in tables.items():
            assert isinstance(table, pd.DataFrame), name
            assert all(map(pd.api.types.is_numeric_dtype, table.dtypes)), name

    def test_tests(self, analysis):
        tests = analysis.fit().tests
        assert list(tests.columns) == TEST_COLUMNS + ["ss"] * (analysis.model is mv.PERMANOVA)
        assert (len(tests) > 0) == analysis.has_tests
        assert tests["pvalue"].between(0, 1).all()

    def test_diagnostics(self, analysis):
        checks = analysis.fit().diagnostics()
        assert list(checks.columns) == [*TEST_COLUMNS, "flagged", "note"]
        assert len(checks) > 0
        assert checks.index.is_unique
        assert checks["flagged"].dtype == bool
        assert (checks.loc[checks["flagged"], "note"] != "").all()

    def test_tidy_lists_the_estimates(self, analysis):
        res = analysis.fit()
        tidy = res.tidy()
        assert list(tidy.columns) == ["quantity", "variable", "dimension", "estimate"]
        assert len(tidy) > 0
        for quantity, rows in tidy.groupby("quantity"):
            np.testing.assert_array_equal(rows["estimate"], np.ravel(getattr(res, quantity), order="F"))

    def test_glance(self, analysis):
        res = analysis.fit()
        assert res.glance()["nobs"].tolist() == [res.nobs]

    def test_augment_adds_to_the_whole_table(self, analysis):
        data = with_gaps(analysis.data(), analysis.variable, [4])
        augmented = analysis.fit(data).augment()
        assert_same(augmented[data.columns], data)
        blank = augmented.drop(columns=data.columns).isna().all(axis=1)
        assert np.flatnonzero(blank).tolist() == ([] if analysis.keeps_incomplete else [4])

    def test_inherited_statsmodels_methods_work_or_refuse_plainly(self, analysis):
        res = analysis.fit()
        model = res.model
        assert isinstance(res, statsmodels_base.Results)
        assert isinstance(model, statsmodels_base.Model)
        assert isinstance(res.params, pd.DataFrame | pd.Series)
        assert model.exog.shape == (res.nobs, len(model.exog_names))
        assert len(model.endog) == res.nobs
        assert isinstance(model.endog_names, list)
        with refused("update", error=mv.NotApplicableError):
            res.initialize(model, res.params)
        if "predict" in analysis.row_methods:
            assert_same(model.predict(None, analysis.data()), res.predict())
        else:
            with refused(error=mv.NotApplicableError):
                res.predict()


@every
class TestReporting:
    NAME = "=1+2 <w:b>&"

    def test_word_holds_the_tables_and_labels_as_text(self, analysis, tmp_path):
        res = relabelled(analysis, self.NAME, "</w:t>{}")
        res.summary().to_docx(tmp_path / "fit.docx")
        document = docx.Document(tmp_path / "fit.docx")
        assert len(document.tables) >= sum(table.notna().any(axis=None) for table in res.tables.values())
        assert any(res.formula in paragraph.text for paragraph in document.paragraphs)

    def test_excel_holds_numbers_as_numbers_and_no_formula(self, analysis, tmp_path):
        res = relabelled(analysis, self.NAME, "={}()")
        res.summary().to_excel(tmp_path / "fit.xlsx")
        facts, *sheets = ([cell for row in sheet for cell in row] for sheet in load_workbook(tmp_path / "fit.xlsx"))
        assert res.formula in [cell.value for cell in facts]
        for cells, (name, table) in zip(sheets, res.summary().declared.items(), strict=True):
            assert {cell.data_type for cell in cells} <= {"n", "s"}, name
            numbers = [cell.value for cell in cells if cell.data_type == "n" and cell.value is not None]
            values = (table.whole() if table.whole else table.frame).to_numpy(float)
            assert_close(numbers, values[np.isfinite(values)], rtol=1e-14)

    def test_report(self, analysis):
        report = analysis.fit().report()
        assert report.endswith(".")
        assert str(len(analysis.data())) in report
        assert not re.search(r"\b(nan|NaN|None|inf)\b", report)

    def test_bootstrap_is_seeded(self, analysis):
        res = analysis.fit()
        if analysis.model is mv.Cluster or analysis.of_pairs:
            with refused("bootstrap", error=mv.NotApplicableError):
                res.bootstrap(n=20)
            return
        found = res.bootstrap(n=20)
        assert np.isfinite(found.table).all(axis=None)
        assert (found.table["lower"] <= found.table["upper"]).all()
        assert "seed 0" in found.summary().as_text()
        for lang in ("en", "ja", "ko"):
            assert str(len(found.samples)) in found.report(lang=lang)
        np.testing.assert_array_equal(res.bootstrap(n=20).samples, found.samples)
        assert not np.array_equal(res.bootstrap(n=20, seed=1).samples, found.samples)


@every
class TestPlots:
    def test_every_kind_draws_and_leaves_the_settings_alone(self, analysis):
        res = analysis.fit()
        plt.figure()
        settings = dict(matplotlib.rcParams)
        for kind in plot_kinds(res):
            ax = res.plot(kind)
            ax.figure.canvas.draw()
            assert isinstance(ax, plt.Axes), kind
            assert ax.has_data(), kind
        assert dict(matplotlib.rcParams) == settings

    def test_draws_on_the_given_axes(self, analysis):
        res = analysis.fit()
        for kind in [None, *plot_kinds(res)]:
            _, ax = plt.subplots()
            figures = plt.get_fignums()
            assert res.plot(kind=kind, ax=ax) is ax
            assert plt.get_fignums() == figures

    def test_unknown_kind_lists_the_kinds(self, analysis):
        res = analysis.fit()
        with refused("pie", *plot_kinds(res), error=mv.OptionError):
            res.plot("pie")


@every
class TestIsolation:
    def test_frame_is_unchanged_and_later_edits_are_harmless(self, analysis):
        data, weights = analysis.data(), np.ones(len(analysis.data()))
        res = analysis.fit(data, weights=weights)
        pd.testing.assert_frame_equal(data, analysis.data())
        data.iloc[:9] = data.iloc[9:18].to_numpy()
        weights[:9] = 5
        untouched = analysis.fit()
        assert_same_fit(res, untouched, analysis)
        assert_same(res.augment(), untouched.augment())
        assert_same(res.update().glance(), untouched.glance())

    def test_editing_what_was_returned_is_harmless(self, analysis):
        res = analysis.fit()
        names = [name for name, member in inspect.getmembers(type(res)) if isinstance(member, property)]
        returned = list(res.tables.values())
        for name in (name for name in names if not name.startswith("_")):
            with suppress(mv.NotApplicableError):
                returned.append(getattr(res, name))
        for values in returned:
            if isinstance(values, pd.DataFrame | pd.Series) and len(values) > 1:
                values.iloc[0] = values.iloc[-1]
        assert_same_fit(res, analysis.fit(), analysis)

    def test_pickle_keeps_the_fit_and_no_unused_column(self, analysis):
        res = analysis.fit(analysis.data().assign(remark=PRIVATE))
        text = res.summary().as_text()
        res.augment()
        blob = pickle.dumps(res)
        assert PRIVATE.encode() not in blob
        assert b"remark" not in blob
        copy = pickle.loads(blob)
        assert copy.summary().as_text() == text
        assert_same(copy.update().glance(), res.glance())
        if analysis.row_methods:
            assert_same(per_row(copy, analysis, analysis.data()), per_row(res, analysis, fitted_rows(analysis)))


@every
class TestData:
    def test_whole_weights_are_repeated_rows(self, analysis):
        data = analysis.data()
        weights = np.random.default_rng(0).integers(4, size=len(data))
        res = analysis.fit(data.assign(count=weights), weights="count")
        assert res.nobs == weights.sum()
        assert_same_fit(res, analysis.fit(repeated(data, weights)), analysis)
        assert_same(analysis.fit(weights=weights).glance(), res.glance())

    def test_row_order_changes_nothing_not_even_signs(self, analysis):
        data = analysis.data()
        res, shuffled = analysis.fit(), analysis.fit(data.sample(frac=1, random_state=0))
        assert_same(without_folds(findings(shuffled, analysis)), without_folds(findings(res, analysis)))
        assert_same(shuffled.augment().loc[data.index], res.augment())

    def test_missing_values_are_dropped_and_counted(self, analysis):
        data = analysis.data()
        columns = [analysis.variable] if analysis.keeps_incomplete else analysis.numeric + analysis.factors
        holed = data.assign(remark=np.nan)
        for position, column in enumerate(columns):
            holed = with_gaps(holed, column, [position])
        res, lost = analysis.fit(holed), 0 if analysis.keeps_incomplete else len(columns)
        assert res.nobs == len(data) - lost
        assert f"{lost} dropped" in res.summary().as_text()
        if lost:
            assert_same_fit(res, analysis.fit(data.iloc[lost:]), analysis)

    def test_missing_raise_names_the_columns(self, analysis):
        data, columns = analysis.data(), analysis.numeric + analysis.factors
        assert analysis.fit(data.assign(remark=np.nan), missing="raise").nobs == len(data)
        for column in columns:
            data = with_gaps(data, column, [3])
        with refused(*columns, error=mv.DataError):
            analysis.fit(data, missing="raise")

    @pytest.mark.parametrize("container", [pl.DataFrame, pa.table, dict])
    def test_other_tables(self, analysis, container):
        data = analysis.data().reset_index(drop=True)
        other = container(data.to_dict("list"))
        res, plain = analysis.fit(other), analysis.fit(data)
        assert_same(res.tables, plain.tables)
        if analysis.row_methods:
            assert_same(per_row(res, analysis, other), per_row(plain, analysis, fitted_rows(analysis, data)))

    def test_labels_stay_text(self, analysis):
        name = "<b>R&D|50%_$\\frac$"
        res = relabelled(analysis, name, "<u><i>{} $\\oops{{$ #1")
        text, html, latex, markdown = (getattr(res.summary(), form)() for form in FORMATS)
        assert name in text
        assert "&lt;b&gt;R&amp;D" in html
        assert r"R\&D\textbar{}50\%\_\$" in latex
        assert r"\|50%\_\$" in markdown
        for markup in ("<b>", "<u>", "&gt;<i>"):
            assert markup not in html + markdown + res._repr_html_()
        assert r"\frac" not in latex
        assert r"\oops" not in latex
        with warnings.catch_warnings(action="error"):
            for kind in plot_kinds(res):
                res.plot(kind).figure.canvas.draw()


@every
class TestCalling:
    def test_from_formula(self, analysis):
        model = analysis.model.from_formula(analysis.formula, analysis.data(), **analysis.options)
        assert model.fit().summary().as_text() == analysis.fit().summary().as_text()

    def test_removing_the_intercept_changes_nothing(self, analysis):
        assert_same(analysis.fit(formula=analysis.formula + " - 1").tables, analysis.fit().tables)

    def test_update(self, analysis):
        res, data = analysis.fit(), analysis.data()
        before = res.glance()
        left = "." * bool(analysis.formula.rpartition("~")[0].strip())
        change = f"- {analysis.variable}" + f" + {analysis.spare}" * bool(analysis.spare)
        smaller = res.update(f"{left} ~ . {change}")
        assert analysis.variable not in smaller.formula
        assert_same(smaller.tables, analysis.fit(formula=f"{analysis.formula} {change}").tables)
        assert_same(res.update(data=data.iloc[6:]).tables, analysis.fit(data.iloc[6:]).tables)
        assert res.update(weights=np.full(len(data), 2)).nobs == 2 * len(data)
        assert_same(res.glance(), before)

    def test_bad_options(self, analysis):
        with refused("wieghts", "'weights'", error=mv.OptionError):
            analysis.fit(wieghts="count")
        with refused("missing", "'drop'", error=mv.OptionError):
            analysis.fit(missing="ignore")


class TestNewRows:
    @over(lambda analysis: analysis.places_by_iteration)
    def test_fitted_rows_land_on_their_points(self, analysis):
        # Stress is quadratic at its minimum, so the default tol of 1e-10 fixes the points to about its square root.
        res = analysis.fit()
        assert_same(res.transform(analysis.data()), res.points, atol=1e-5 * res.points.abs().max(axis=None))

    @with_new_rows
    def test_one_for_one_under_their_own_index(self, analysis):
        res, positions, labels = analysis.fit(), [9, 2, 2, 30], ["z", "a", "z", "m"]
        fitted, new = per_row(res, analysis, fitted_rows(analysis)), analysis.data().iloc[positions].set_axis(labels)
        assert fitted.index.equals(analysis.data().index)
        assert_same(per_row(res, analysis, new[new.columns[::-1]]), fitted.iloc[positions].set_axis(labels))
        assert_same(per_row(res, analysis, new.iloc[:1]), fitted.iloc[positions[:1]].set_axis(labels[:1]))
        assert per_row(res, analysis, new.iloc[:0]).shape == (0, fitted.shape[1])
        assert_same(res.augment(new), res.augment(fitted_rows(analysis)).iloc[positions].set_axis(labels))

    @with_new_rows
    def test_incomplete_row(self, analysis):
        res, new = analysis.fit(), analysis.data().iloc[:3]
        given = per_row(res, analysis, with_gaps(new, analysis.variable, [1]))
        assert given.iloc[1].notna().tolist() == [analysis.keeps_incomplete] * given.shape[1]
        assert_same(given.iloc[[0, 2]], per_row(res, analysis, fitted_rows(analysis)).iloc[[0, 2]])

    @with_new_rows
    def test_absent_column_is_named(self, analysis):
        with refused(analysis.variable, error=mv.DataError):
            per_row(analysis.fit(), analysis, analysis.data().drop(columns=analysis.variable))

    @over(lambda analysis: analysis.row_methods and analysis.factors)
    def test_unseen_level(self, analysis):
        res, new = analysis.fit(), analysis.data().iloc[:3].assign(**{analysis.factors[0]: "elsewhere"})
        with refused(analysis.factors[0], "elsewhere", error=mv.DataError):
            per_row(res, analysis, new)
