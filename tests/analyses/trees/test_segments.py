"""Gains and profiles, against pandas' grouping of the rows."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

import mvformula as mv
from tests.analyses.trees.support import on_dask
from tests.analyses.trees.test_methods import BUSHY, RIGHT, each_kind, survey
from tests.support import assert_close, assert_same, refused


def people(gaps=0.1):
    return survey(gaps).assign(w=0.5 + np.arange(500) % 4, f=np.arange(500) % 3).eval("y = y + 9")


@each_kind
def test_gains_on_fitted_and_new_rows(method, response, reopened):
    frame, target = people(), None if response == "y" else "p"
    res = mv.tree(response + RIGHT, frame[:300], method, weights="w", **BUSHY[method] | {"max_depth": 2})
    fitted, held = res.gains(target).table, res.gains(target, new=frame[300:]).table
    assert fitted["response"].round(10).is_monotonic_decreasing
    assert [node for node in held.index if node in fitted.index] == [
        node for node in fitted.index if node in held.index
    ]
    assert_same(reopened(res).gains(target, new=frame[300:]).table, held)
    for table, rows in ((fitted, frame[:300]), (held, frame[300:])):
        value = rows["y"] if target is None else rows["kind"] == target
        sums = pd.DataFrame({"n": 1, "w": rows["w"], "wy": rows["w"] * value}).groupby(res.apply(rows)).sum()
        sums, whole = sums.reindex(table.index, fill_value=0), sums.sum()
        for prefix, own in (("", sums), ("cum_", sums.cumsum())):
            mean = own["wy"] / own["w"]
            expected = [own["n"], own["w"] / whole["w"], own["wy"] / whole["wy"], mean, mean / whole["wy"] * whole["w"]]
            columns = [prefix + name for name in ("n", "share", "gain", "response", "index")]
            assert_close(table[columns], np.transpose(expected) * [1, 1, 1, 1, 100])
        assert table["cum_n"].iloc[-1] == len(rows)
        assert target is None or table["cum_hits"].iloc[-1] == value.sum()


def test_gains_of_frequencies_and_of_dask_rows():
    frame = people()
    repeated = frame.loc[frame.index.repeat(frame["f"])].drop(columns="f")
    res = mv.tree("kind" + RIGHT, frame, "chaid", weights="f")
    for new in (frame, repeated, on_dask(repeated)):
        assert_same(res.gains(new=new).table, res.gains().table)
    assert "without weights" in str(res.gains(new=repeated))
    assert "without weights" not in str(res.gains(new=frame))


def test_a_response_of_both_signs_has_no_gain():
    gains = mv.tree("I(y - 13) ~ scale", people(0)).gains()
    assert gains.table["gain"].isna().all()
    assert "Gain %" not in str(gains)
    assert gains.plot().get_ylabel() == "Cumulative mean"
    plt.close("all")


def test_gains_print_and_plot():
    res = mv.tree("kind" + RIGHT, people()).with_labels({"kind": "Plan"})
    assert "Gains for Plan = q" in res.gains("q").summary().as_html()
    assert "ゲイン表" in res.gains().summary(lang="ja").as_text()
    fitted, held, _ = res.plot("gains", target="q", new=people()[:99]).lines
    assert_close(fitted.get_ydata()[1:], 100 * res.gains("q").table["cum_gain"])
    assert_close(held.get_xdata()[1:], 100 * res.gains("q", new=people()[:99]).table["cum_share"])
    plt.close("all")


def test_what_gains_refuse():
    res = mv.tree("y ~ scale", people())
    with refused("new=", error=mv.OptionError):
        res.gains(people())
    with refused("'y'", error=mv.DataError):
        res.gains(new=people().drop(columns="y"))
    with refused("'y'", error=mv.DataError):
        res.gains(new=people().assign(y=np.nan))


def test_a_profile_of_any_column_in_several_nodes():
    frame = people()
    res = mv.tree("y ~ scale + flag", frame, "cart", max_depth=2)
    reached, numbers = res.apply(), [3, 1, 4]
    members = [frame[reached.isin(ends)] for ends in ([3, 6, 7], reached, [4])]
    found = res.profile(node=numbers, of="real")
    assert found.index.tolist() == numbers
    assert_close(found, [each["real"].agg(["count", "mean", "std"]) for each in members])
    for name in ("letter", "grade", "flag"):
        found = res.profile(node=numbers, of=name).drop(columns="n")
        assert_close(
            found, [each[name].value_counts(normalize=True).reindex(found.columns, fill_value=0) for each in members]
        )
    assert res.profile(node="leaves").index.tolist() == [4, 5, 6, 7]
    assert_close(
        [bar.get_width() for bar in res.plot("profile", of="real", node=numbers).patches],
        res.profile(node=numbers, of="real")["mean"],
    )
    plt.close("all")


@pytest.mark.parametrize("response", ["y", "kind"])
@pytest.mark.parametrize("name", ["scale", "real"])
def test_a_list_of_nodes_sets_their_own_profiles_side_by_side(response, name):
    res = mv.tree(f"{response} ~ scale + real + flag", people(), "cart", max_depth=2, cp=0, weights="w")
    found = res.profile(name, [3, 1, 2])
    assert found.index.equals(res.profile(name).index)
    assert found["n"].columns.tolist() == [3, 1, 2]
    for number in (1, 2, 3):
        own = found.xs(number, axis=1, level="node")
        assert_same(own[own["n"] > 0], res.profile(name, number))


def test_a_profile_is_weighted_also_on_dask():
    frame = people()
    res = mv.tree("y ~ scale + real", frame, weights="w")
    own = frame.dropna(subset="real")
    sd = np.cov(own["real"], aweights=own["w"]) ** 0.5
    expected = [len(own), own["w"].sum() / frame["w"].sum(), np.average(own["real"], weights=own["w"]), sd]
    assert_close(res.profile(of="real").loc[1], expected)
    lazy = res.update(data=on_dask(frame))
    assert_same(lazy.profile(node="leaves", of="real"), res.profile(node="leaves", of="real"))
    with refused("Dask", "augment", error=mv.NotApplicableError):
        lazy.profile(of="letter")


def test_a_node_with_no_value_and_what_a_profile_refuses():
    frame = people(0).assign(none=np.nan, id=[f"p{k}" for k in range(500)])
    res = mv.tree("y ~ scale", frame)
    assert_close(res.profile(node=2, of="none").loc[2], [0, np.nan, np.nan])
    assert res.profile("scale", [2, 3], of="none").empty
    for arguments, words in [
        (("scael", [1]), "scale"),
        (("real", 2), "of='real'"),
        (("scale", [99]), "node"),
        (("scale", []), "empty"),
    ]:
        with refused(words, error=mv.OptionError):
            res.profile(*arguments)
    with refused("500 categories", error=mv.TooLargeError):
        res.profile(of="id")
