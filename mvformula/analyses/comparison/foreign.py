"""statsmodels' formula fits, given the rows and the validator that ours have."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit, MNLogit, Probit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS, WLS

from mvformula.analyses.comparison.candidate import Candidate, Outline, coefficients, described
from mvformula.analyses.comparison.foreign_transforms import averaged_unseen, layout_of, relearned_exog
from mvformula.arrays import Floats, Foreign, Ints
from mvformula.data.columns import Column, read_numbers
from mvformula.data.source import Source
from mvformula.design.design import Design
from mvformula.design.reading import RowCounts
from mvformula.design.rows import Rows, product_moments
from mvformula.design.sample import Sample, marked
from mvformula.design.weight_scale import WeightSums
from mvformula.errors import DataError, NotApplicableError
from mvformula.formula.terms import Formula
from mvformula.formula.variables import Variable
from mvformula.inference.accuracy.confusion import confusion_in
from mvformula.inference.capabilities import Classes, Numbers
from mvformula.inference.validation.validator import Validator
from mvformula.locale import say
from mvformula.locale.names import Entry, Glossary
from mvformula.numerics.moments import Moments
from mvformula.numerics.qr import orthogonalise

_LIKELIHOOD = {"loglik": "llf", "aic": "aic", "bic": "bic"}
_F_TEST = {"statistic": "fvalue", "df_num": "df_model", "df_denom": "df_resid", "pvalue": "f_pvalue"}
_DISCRETE = {"pseudo_rsquared": "prsquared", "statistic": "llr", "df_num": "df_model", "pvalue": "llr_pvalue"}
_MEASURES = {
    **dict.fromkeys([OLS, WLS], {"rsquared": "rsquared", "rsquared_adj": "rsquared_adj"} | _F_TEST | _LIKELIHOOD),
    GLM: {"deviance": "deviance"} | _LIKELIHOOD | {"bic": "bic_llf"},
    **dict.fromkeys([Logit, Probit, MNLogit], _DISCRETE | _LIKELIHOOD),
}
"""The models that can be refitted, with our name and statsmodels' for each fit measure."""
_SOUND_IN_SURVEYS = ("rsquared",)


def candidate_of_statsmodels(name: str, fit: Foreign, is_survey: bool) -> Candidate:
    """Read a fit of statsmodels'. In a survey, whatever weights it has are taken for sampling weights."""
    model = fit.model
    if obstacle := _obstacle(fit, is_survey):
        raise NotApplicableError(
            f"'{name}' {obstacle}. Of statsmodels' fits, compare takes plain OLS, GLM, Logit, Probit and MNLogit ones, "
            "made from a formula; and WLS or var_weights beside a fit of ours that has them as sampling weights."
        )
    rows, withholds = _rows_of(model, is_survey), is_survey and bool(np.any(_weights_of(model) != 1))
    design, (key,) = rows.design, rows.design.formula.left[0]
    levels = design.columns[key].levels
    outcome = Numbers(design.code([(key,)]), np.arange(1)) if levels is None else Classes(key, levels.rename(key))
    params = np.asarray(fit.params).reshape(len(model.exog_names), -1)
    fitted = _Predictor(fit, outcome, model.exog, np.arange(len(params)), params)
    measures = {"nobs": rows.nobs} | {
        ours: float(getattr(fit, its))
        for ours, its in _MEASURES[type(model)].items()
        if ours in _SOUND_IN_SURVEYS or not withholds
    }
    if isinstance(outcome, Classes):
        measures["hit_rate"] = confusion_in(rows.sample, outcome, fitted.predict, len(params)).hit_rate
    responses = list(model.data.orig_endog.columns)[:1]
    if isinstance(model, MNLogit):
        responses = [f"{key}[{level}]" for level in outcome.names[1:]]
    parts = {"family": model.family, "link": model.family.link} if isinstance(model, GLM) else {}
    title = say("compare.statsmodels", model=type(model).__name__)
    return Candidate(
        described(title, str(model.formula), {option: type(part).__name__ for option, part in parts.items()}),
        Outline(title, [term for term in getattr(layout_of(model), "term_names", ()) if term != "Intercept"]),
        rows,
        design.glossary | _glossary_of(model),
        measures,
        coefficients(pd.DataFrame(params, model.exog_names, responses)),
        lambda: Validator(rows, fitted, fitted.refit),
        withholds=withholds,
    )


def _obstacle(fit: Foreign, is_survey: bool) -> str:
    """Say why a refit would not be the same model, or would not score the same cases."""
    model, kind = fit.model, type(fit).__name__
    if type(model) not in _MEASURES or (type(model) is WLS and not is_survey):
        return f"is a fit of {type(model).__name__}"
    if getattr(model, "formula", None) is None:
        return "was fitted to arrays"
    if model.exog is None:
        return "has had its data removed"
    if kind.startswith(("L1", "Regularized")) or hasattr(fit, "regularized") or hasattr(fit, "results_constrained"):
        return "is penalised or constrained"
    if np.any(getattr(model, "var_weights", 1) != 1) and not is_survey:
        return "has var_weights, which do not count cases as freq_weights do"
    if np.any(getattr(model, "n_trials", 1) != 1) or (model.endog.ndim > 1):
        return "has several trials or responses in a row"
    return ""


def _response_of(model: Foreign) -> tuple[str, Column]:
    """Name and read the response. A formula gives a categorical one a column for each level, as `y[level]`."""
    given = model.data.orig_endog
    name = str(given.columns[0])
    if given.shape[1] > 1:
        levels = pd.Index([label.partition("[")[2].removesuffix("]") or label for label in given.columns])
        return name.partition("[")[0], Column(given.to_numpy().argmax(axis=1), levels=levels)
    values = given.to_numpy(float).ravel()
    is_binary = isinstance(model, Logit | Probit) or isinstance(getattr(model, "family", None), Binomial)
    if isinstance(model, MNLogit) or (is_binary and np.isin(values, (0, 1)).all()):
        codes, classes = pd.factorize(values, sort=True)
        return name, Column(codes, levels=pd.Index([f"{level:.15g}" for level in classes]))
    return name, read_numbers(name, values)


def _weights_of(model: Foreign) -> Floats:
    """Return how much each row counts in the estimates."""
    if isinstance(model, GLM):
        return np.asarray(model.freq_weights * model.var_weights, float)
    return np.asarray(model.weights, float) if isinstance(model, WLS) else np.ones(len(model.endog))


def _rows_of(model: Foreign, is_survey: bool) -> Rows:
    """Describe the rows that statsmodels kept: their labels and weights, the response and the plain predictors."""
    (key, response), table, index = _response_of(model), Source(model.data.frame), model.data.row_labels
    plain = {name: place for place, name in enumerate(model.exog_names) if name in table.names}
    columns = {name: read_numbers(name, model.exog[:, place]) for name, place in plain.items()} | {key: response}
    variables = {name: Variable(name, name, (name,), text=name) for name in columns}
    weights = _weights_of(model)
    weighting = WeightSums.of(weights, weights > 0).scale("sampling" if is_survey else "frequency")
    sample = weighting.weigh(Sample(columns, index, marked(weights > 0)), weights)
    # For the advice on rows that differ.
    lacking = table.frame.isna().sum() if len(index) < len(table.frame) else pd.Series()
    gaps = {str(name): count for name, count in lacking.items() if count and _is_named(str(name), str(model.formula))}
    counts = RowCounts(len(table.frame), len(index), len(sample), sample.nobs, gaps)
    types = {name: column.type for name, column in columns.items()}
    design = Design(Formula([(key,)], [], [], variables), types, counts, frozenset(), None, {}, weight_scale=weighting)
    return _KeptRows(design, product_moments, table, sample, kept=_places_of(model), formula=str(model.formula))


@dataclass(frozen=True)
class _KeptRows(Rows):
    """Rows whose sample knows only those that statsmodels `kept` of the table."""

    kept: Ints = field(kw_only=True)
    formula: str = field(kw_only=True)

    @property
    def inputs(self) -> set[str]:
        return {name for name in self.source.names if name in self.formula and _is_named(name, self.formula)}

    @property
    def places(self) -> Ints:
        return self.kept[self.sample.rows]


def _places_of(model: Foreign) -> Ints:
    """Find the rows that statsmodels kept, in its table."""
    index, labels = model.data.frame.index, model.data.row_labels
    if len(labels) == len(index):
        return np.arange(len(index))
    if index.is_unique:
        return np.asarray(index.get_indexer(labels))
    return np.delete(np.arange(len(index)), model.data.missing_row_idx)


def _glossary_of(model: Foreign) -> Glossary:
    """Read the predictors off patsy's description of the design."""
    described, entries = layout_of(model), {}
    for factor, kind in getattr(described, "factor_infos", {}).items():
        name = factor.name()
        bare = found[1] if (found := re.fullmatch(r"C\((\w+)(?:,.*)?\)", name)) else name
        inputs = tuple(str(column) for column in model.data.frame.columns if _is_named(str(column), bare))
        entries[name] = Entry(bare, inputs, kind.categories and tuple(map(str, kind.categories)))
    return Glossary(entries)


def _is_named(column: str, formula: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", formula))


@dataclass(frozen=True)
class _Predictor:
    """The `params` of the `kept` columns of a design matrix of the fit's rows, whose rows a sample selects."""

    fit: Foreign
    outcome: Numbers | Classes
    exog: Floats
    kept: Ints
    params: Floats

    @property
    def keys(self) -> list[str]:
        return []

    @cached_property
    def _offset(self) -> Floats:
        """The offset plus the exposure, which statsmodels keeps as its log."""
        parts = (getattr(self.fit.model, name, None) for name in ("offset", "exposure"))
        return sum((np.asarray(part) for part in parts if part is not None), np.zeros(len(self.fit.model.exog)))

    def predict(self, sample: Sample) -> Floats:
        model = self.fit.model
        linear: Floats = self.exog[sample.rows][:, self.kept] @ self.params + self._offset[sample.rows, None]
        if isinstance(model, WLS | MNLogit):
            return linear if isinstance(model, WLS) else np.pad(linear, ((0, 0), (1, 0)))
        with np.errstate(over="ignore"):
            mean: Floats = model.family.fitted(linear) if isinstance(model, GLM) else model.cdf(linear)
        if isinstance(self.outcome, Numbers):
            return mean
        # Of two named levels, statsmodels takes the first for the success.
        shares = [mean, 1 - mean] if model.data.orig_endog.shape[1] > 1 else [1 - mean, mean]
        return np.asarray(np.log(np.hstack(shares).clip(np.finfo(float).tiny, 1)))

    def refit(self, rows: Rows) -> "_Predictor":
        """Fit the same model to some rows. A column that is redundant there is set aside, as in our own fits."""
        model, sample = self.fit.model, rows.sample
        if isinstance(self.outcome, Classes) and not sample.counts(self.outcome.key).all():
            raise DataError(f"A class of '{self.outcome.key}' has no row left.")
        exog = averaged_unseen(model, relearned_exog(model, _places_of(model), sample.rows), sample)
        x = exog[sample.rows]
        uncentred = Moments(len(x), np.zeros(x.shape[1]), x, 1e-12 * np.linalg.norm(x, axis=0))
        kept = orthogonalise(uncentred, np.arange(x.shape[1])).kept
        own = {} if isinstance(model, WLS | MNLogit) else {"offset": self._offset[sample.rows]}
        attempts: list[dict[str, object]] = [{}]
        if isinstance(model, GLM):
            # A binomial family remembers the trials of the rows that it was last given.
            family = Binomial(model.family.link, check_link=False) if type(model.family) is Binomial else model.family
            own |= {"family": family, "freq_weights": sample.weights}
        elif type(model) is WLS:
            own |= {"weights": sample.weights}
        elif not isinstance(model, OLS):
            # Where a fold's classes are separated the estimates grow until they overflow, so stop sooner.
            method, most = (self.fit.mle_settings[name] for name in ("optimizer", "maxiter"))
            attempts = [{"method": method, "maxiter": n, "disp": 0, "skip_hessian": True} for n in (most, 16, 8)]
        for settings in attempts:
            with suppress(np.linalg.LinAlgError, ValueError), np.errstate(all="ignore"):
                part = type(model)(model.endog[sample.rows], x[:, kept], **own)
                params = part.fit(**settings).params
                has_diverged = settings and not part.loglike(params.ravel("F")) >= part.loglike(np.zeros(params.size))
                if np.isfinite(params).all() and not has_diverged:
                    return replace(self, exog=exog, kept=kept, params=params.reshape(len(kept), -1))
        raise DataError(f"statsmodels' {type(model).__name__} finds no finite estimates there.")
