"""DeLong's test of two ROC curves of the same rows."""

import numpy as np
import pandas as pd

from mvformula.arrays import Ints
from mvformula.caller import warn
from mvformula.data.levels import level_key
from mvformula.errors import DataError, DataWarning, NotApplicableError, OptionError, listed
from mvformula.inference.accuracy.ranking import Influence, Ranking
from mvformula.inference.accuracy.roc import ROC
from mvformula.inference.tests import make_tests
from mvformula.locale import Wording, english, say
from mvformula.output.printed import ReportedFrame
from mvformula.output.table import table_of_tests


def roc_test(a: ROC, b: ROC) -> ReportedFrame:
    """Test whether two held-out ROC curves of the same rows have the same area, by DeLong's paired test.

    Parameters
    ----------
    a, b : ROC
        From `cross_validate(...).roc(positive)`. Their rows are paired by label.

    Returns
    -------
    DataFrame
        A test table of one row, with `summary()` and `report()`. `value` is the area of `a` less that of `b`, and
        `statistic` is z²; under sampling weights or `groups=` it is referred to F. Curves that rank alike give NaN,
        and so do pooled curves of which neither is clearly above 0.5.

    Examples
    --------
    >>> import mvformula as mv
    >>> data = mv.datasets.load("titanic")
    >>> a, b = (mv.lda(f"survived ~ {x}", data).cross_validate().roc() for x in ("sex + C(pclass)", "sex"))
    >>> bool(mv.roc_test(a, b)["pvalue"].item() < 0.001)
    True
    """
    _check_curves(a, b)
    variance, df = _variance_of_difference(a.ranking, b.ranking)
    difference = a.auc - b.auc if abs(a.auc - b.auc) > 1e-14 else 0.0
    statistic = difference**2 / variance if variance > 0 and not _are_at_chance(a, b) else np.nan
    test = make_tests(["delong"], difference, statistic, 1, df if np.isfinite(df) else np.nan)
    if _are_at_chance(a, b):
        warn(english(say("accuracy.at_chance")), DataWarning)
    elif _is_below_chance(a, b):
        warn(
            f"A pooled area is under 0.5 ({min(a.auc, b.auc):.3f}), as that of a model with no signal often is, so the "
            "test overstates the difference. Compare the other curve's interval with 0.5, or give both "
            "one mask in cross_validate(holdout=...).",
            DataWarning,
        )
    return _in_print(a, b, test)


def _are_at_chance(*curves: ROC) -> bool:
    """Tell whether pooling alone could make the difference: it drags each area of noise down by its own amount."""
    is_pooled = any(curve.trial.is_pooled for curve in curves)
    return is_pooled and all(curve.ranking.area().limits(0.99)[0] <= 0.5 for curve in curves)


def _is_below_chance(*curves: ROC) -> bool:
    """Tell whether pooling has pulled an area down: a fit without a row leans away from that row's group."""
    return any(curve.trial.is_pooled and curve.auc < 0.5 - 1e-9 for curve in curves)


def _check_curves(a: ROC, b: ROC) -> None:
    for curve in (a, b):
        if not isinstance(curve, ROC):
            raise OptionError(
                f"roc_test takes two curves, each from cross_validate().roc(positive); got {type(curve).__name__}."
            )
        if curve.trial.scheme is None:
            raise NotApplicableError(
                "An apparent curve cannot be tested: on the fitted rows, a model with more predictors wins even when "
                "they are noise. Take both curves from cross_validate().roc(positive)."
            )
    if level_key(a.positive) != level_key(b.positive):
        raise OptionError(
            f"The curves are of different groups, {a.positive!r} and {b.positive!r}. Give both one positive."
        )


def _variance_of_difference(a: Ranking, b: Ranking) -> tuple[float, float]:
    first, second = a.row_influence(), b.row_influence()
    places = _places(a.predictions.labels, b.predictions.labels)
    _check_rows(first, second, places)
    one, other = a.predictions, b.predictions
    # The cases of a row with a frequency may lie in several folds, each with its own score.
    split = [each for each in (a, b) if each.predictions.repeats == 1 and len(each.order) > len(places)]
    if len(split) == 2 and one.rows is not None and other.rows is not None:
        is_same = np.array_equal(one.weighting.values, other.weighting.values)
        if is_same and np.array_equal(places[one.rows], other.rows):
            return a.influence().less(b.influence().values).variance()
    variance, df = first.less(second.values[places]).variance()
    within = sum(each.influence().variance()[0] - each.row_influence().variance()[0] for each in split)
    return variance + max(within, 0), df


def _places(first: pd.Index, second: pd.Index) -> Ints:
    """Find each row of the first curve in the second."""
    if first.equals(second):
        return np.arange(len(first))
    if not (first.is_unique and second.is_unique):
        raise DataError(
            "The rows cannot be paired, since their labels repeat and differ between the curves. Give each row its own "
            "label before both fits: data = data.reset_index(drop=True)."
        )
    places = second.get_indexer(first) if first.nlevels == second.nlevels else np.full(len(first), -1)
    if len(first) != len(second) or (places < 0).any():
        alone = [*first[places < 0], *second.delete(places[places >= 0])]
        raise DataError(
            f"The curves are of different rows: {len(first):,} and {len(second):,}, of which {listed(alone, 3)} are in "
            "one only. Fit both on the rows that are complete for both, and hold out the same ones, by "
            "one mask: holdout=data['split'] == 'test'."
        )
    return np.asarray(places)


def _check_rows(first: Influence, second: Influence, places: Ints) -> None:
    if not np.array_equal(first.is_positive, second.is_positive[places]):
        raise DataError(
            "Rows with the same label are in different groups in the two curves. Both need one outcome, and a table "
            "whose rows keep their labels."
        )
    ours, theirs = first.weighting, second.weighting
    if not (np.allclose(ours.values, theirs.values[places]) and np.allclose(ours.counts, theirs.counts[places])):
        raise DataError("The curves weigh the rows differently. Fit both with the same weights.")
    groups = [
        None if each is None else pd.factorize(each[order])[0]
        for each, order in ((first.groups, np.arange(len(places))), (second.groups, places))
    ]
    if not np.array_equal(np.asarray(groups[0]), np.asarray(groups[1])):
        raise DataError(
            "The curves keep different rows together. Pass the same groups= to both calls of cross_validate."
        )


def _in_print(a: ROC, b: ROC, test: pd.DataFrame) -> ReportedFrame:
    row, trial = test.iloc[0], a.trial
    areas = {"positive": a.positive, "first": a.auc, "second": b.auc}
    schemes = say("accuracy.test_schemes", first=trial.name, second=b.trial.name)
    if np.isnan(row["pvalue"]):
        found = say("accuracy.untested_reported", **areas)
    else:
        found = say(f"accuracy.areas_{'differ' if row['pvalue'] < 0.05 else 'agree'}", test=row, **areas)
    caveats: list[Wording] = [*trial.design_notes(), *[say("accuracy.pooled")] * (trial.is_pooled or b.trial.is_pooled)]
    if at_chance := _are_at_chance(a, b):
        caveats.append(say("accuracy.at_chance"))
    elif _is_below_chance(a, b):
        caveats.append(say("accuracy.below_chance"))
    notes = [say("accuracy.test_areas", first=a.auc, second=b.auc), schemes, *caveats]
    notes += [say("accuracy.untested")] * bool(np.isnan(row["pvalue"]) and not at_chance)
    title = say("accuracy.test_title", name=trial.levels.name, positive=a.positive)
    table = table_of_tests(title, test, say("accuracy.difference"), notes, {"delong": say("accuracy.delong")})
    return ReportedFrame.saying("roc_test", table, trial.glossary, [found, schemes, *caveats])
