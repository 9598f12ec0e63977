"""Languages and labels reach all that a fit prints, and change nothing else."""

import re

import numpy as np
import pytest
from matplotlib.text import Text

import mvformula as mv
from tests.contract.analyses import ANALYSES, over
from tests.support import assert_same, plot_kinds, refused

packaged = over(lambda analysis: analysis is not ANALYSES["documented"])
# Code that the reader is told to type, such as `max_rows=None`, `update()` or tables['casewise'].
CODE = re.compile(r"""\w+=\S+|\w+\(\)|\w+\[['"]\w+['"]\]|\w+_\w+""")


def printed(res, **options):
    """Return all the words of a fit, less the formula, which stays as it was typed."""
    text = res.summary(**options).as_markdown().replace("\\", "").replace(res.formula, "")
    rules = list(res.rules(**options)) if hasattr(res, "rules") else []
    return "\n".join([text, res.report(**options), *res.diagnostics(**options)["note"], *rules])


def plotted(res, **options):
    figures = (res.plot(kind, **options).figure for kind in plot_kinds(res))
    return "\n".join(text.get_text() for figure in figures for text in figure.findobj(Text) if text.get_visible())


def english_in(text, data):
    own = {*data.columns, *data.select_dtypes(exclude="number").to_numpy().ravel(), "mathit", "mathdefault"}
    return sorted(set(re.findall(r"(?<![A-Za-z])[a-z]{4,}(?![A-Za-z])", CODE.sub("", text))) - own)


@packaged
@pytest.mark.parametrize("lang", ["ja", "ko"])
def test_no_english_is_left(analysis, lang):
    data = analysis.data()
    weights = (1 if analysis.of_pairs else 0.5) + np.arange(len(data)) % 3
    data = data.assign(w=weights, **{analysis.variable: data[analysis.variable].iloc[1:]})
    res = analysis.fit(data, weights="w")
    text = printed(res, lang=lang) + (plotted(res, lang=lang) if lang == "ja" else "")
    assert english_in(text.replace("&nbsp;", " "), data.dropna()) == []


@packaged
def test_labels_reach_everything(analysis, tmp_path):
    res, names = analysis.fit(), analysis.numeric + analysis.factors
    labelled = res.with_labels({name: f"Label {place}" for place, name in enumerate(names)})
    text = printed(labelled) + plotted(labelled)
    # "group" and "size" are words of ours too.
    assert [name for name in set(names) - {"group", "size", "pair"} if re.search(rf"\b{name}\b", text)] == []
    assert not re.search(r"\[T\.|\bC\(", text)
    assert "Label" not in printed(res)
    labelled.save(tmp_path / "fit")
    assert mv.load(tmp_path / "fit").report() == labelled.update().report() == labelled.report()


@packaged
def test_frames_never_change(analysis):
    res = analysis.fit()
    plain = res.tables | {"tidy": res.tidy(), "glance": res.glance(), "checks": res.diagnostics().drop(columns="note")}
    with mv.options(lang="ja", labels=dict.fromkeys(analysis.data(), "名前")):
        res = analysis.fit()
        other = {"tidy": res.tidy(), "glance": res.glance(), "checks": res.diagnostics().drop(columns="note")}
        assert_same(res.tables | other, plain)


def test_a_label_finds_its_column_in_another_case_unless_that_is_a_column_too():
    data, labels = ANALYSES["manova"].data(), {"Y1": "Weight"}
    assert "Weight" in mv.manova("y1 ~ group", data).with_labels(labels).report()
    assert "Weight" not in mv.manova("y1 ~ group", data.assign(Y1=0)).with_labels(labels).report()


class TestOptions:
    @pytest.fixture
    def res(self):
        return ANALYSES["manova"].fit()

    def test_they_end_with_their_block_even_on_an_error(self, res):
        before = str(res.summary())
        with pytest.raises(KeyError), mv.options(lang="ja", digits=1):
            raise KeyError
        assert str(res.summary()) == before

    def test_a_bare_call_lasts(self, res):
        with mv.options():
            mv.options(lang="ko")
            mv.options(digits=1)
            assert str(res.summary()) == str(res.summary(lang="ko", digits=1))
        assert "자유도" not in str(res.summary())

    def test_a_summary_keeps_those_it_was_made_under(self, res):
        with mv.options(lang="ja"):
            summary = res.summary()
        assert "自由度" in str(summary["mv_test"])
        assert "自由度" not in summary.as_text(lang="en")

    def test_a_call_beats_the_fit_which_beats_the_defaults(self, res):
        with mv.options(labels=dict.fromkeys(["y1", "y2", "x1"], "Default")):
            own = res.with_labels({"y1": "Fit one", "y2": "Fit two"})
            for text in (own.report({"y1": "Call"}), str(own.summary(labels={"y1": "Call"}))):
                assert [word in text for word in ("Call", "Fit one", "Fit two", "Default")] == [True, False, True, True]

    def test_errors_stay_in_english(self, res):
        with mv.options(lang="ja"), refused("no term 'x9'"):
            res.plot("means", term="x9")

    @pytest.mark.parametrize("options", [{"lang": "jp"}, {"digits": -1}, {"labels": ["a"]}])
    def test_bad_ones_are_refused_and_set_nothing(self, res, options):
        before = str(res.summary())
        with refused(*options, error=mv.OptionError):
            mv.options(**{"digits": 1} | options)
        assert str(res.summary()) == before
