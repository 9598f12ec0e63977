"""Set fits side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from mvformula.analyses.comparison.candidate import Candidate, candidate_of
from mvformula.analyses.comparison.comparable import by_name, check_comparable, joined_glossary
from mvformula.analyses.comparison.estimates import aligned
from mvformula.analyses.comparison.folds import validate_together
from mvformula.analyses.comparison.sentences import of_measures, opening
from mvformula.analyses.rda.steps import check_same_responses
from mvformula.arrays import Floats, Foreign, Label
from mvformula.caller import uses_caller
from mvformula.design.design import Design
from mvformula.errors import OptionError
from mvformula.framework.caveats import rows_left_out
from mvformula.framework.results import Results
from mvformula.framework.weighted import weight_facts, weighted_report
from mvformula.inference.validation.held_out import RegressionValidation, Validation
from mvformula.locale import Wording, say
from mvformula.locale.names import Glossary
from mvformula.output.cells import Kind
from mvformula.output.printed import prose
from mvformula.output.style import Style
from mvformula.output.summary import Fact, Printable, Summary, SummaryOptions
from mvformula.output.table import Table

_KINDS: dict[str, Kind] = dict.fromkeys(["nobs", "ndim", "n_leaves", "depth", "k"], "count")
_KINDS |= {"df_num": "df", "df_denom": "df"}
_KINDS["pvalue"] = "pvalue"
_BOUNDED = """
    cancorr wilks pseudo_rsquared hit_rate loo_hit_rate cv_hit_rate cv_hit_rate_se rsquared rsquared_adj cv_rsquared
    cv_rsquared_se cv_gain cv_gain_se explained y_redundancy x_redundancy stress disparity congruence kmo rmsr
    silhouette cophenetic
"""
_KINDS |= dict.fromkeys(_BOUNDED.split(), "bounded")
_ORDER = """
    nobs ndim n_leaves depth cancorr wilks statistic df_num df_denom pvalue pseudo_rsquared hit_rate loo_hit_rate
    cv_hit_rate cv_hit_rate_se rsquared rsquared_adj cv_rsquared cv_rsquared_se cv_gain cv_gain_se cv_rmse explained
    y_redundancy x_redundancy stress disparity congruence kmo rmsr rmsea tli deviance loglik aic bic inertia
    k silhouette within_ss cophenetic
"""
"""The measures that have a title, as they are printed. Any others follow, under their names."""


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Printable):
    """Fits of the same rows, side by side.

    Attributes
    ----------
    table : DataFrame
        A row of fit measures per model.
    estimates : DataFrame
        A column of main estimates per model, by quantity, dimension and variable, aligned to the first of its kind.
    validations : dict
        With `folds`, what each model's `cross_validate` would return on those folds, by the model's name.
    """

    table: pd.DataFrame
    estimates: pd.DataFrame
    validations: Mapping[str, Validation | RegressionValidation]
    _facts: Sequence[Fact]
    _models: Mapping[Foreign, Wording]
    _headings: Mapping[tuple[str, ...], Wording]
    _notes: Sequence[Wording]
    _glossary: Glossary
    _sentences: Sequence[Wording]

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the models and their fit in APA-style sentences. The parameters are those of `Results.report`."""
        return prose(self._sentences, self._glossary, labels, lang)

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return a column per model, with estimates above fit measures. The options are those of `Results.summary`."""
        blank, titles = np.full(len(self.table), np.nan), {}
        rows: list[tuple[str, Kind, Floats]] = []
        for section, part in self.estimates.groupby(level=[0, 1], sort=False):
            titles[key := " ".join(map(str, section))] = self._headings[part.index[0][:2]]
            rows.append((key, "estimate", blank))
            for row, own in zip(part.index, part.to_numpy(), strict=True):
                titles[key := f"   {row[2]}"] = say("compare.indented", text=self._headings[row])
                rows.append((key, "estimate", own))
        titled = [name for name in _ORDER.split() if name in self.table]
        measures = self.table[titled + list(self.table.columns.difference(titled, sort=False))].astype(float)
        measures.loc[measures.index[:1], measures.columns.str.startswith("cv_gain")] = np.nan
        titles["Fit"] = say("compare.measures")
        rows.append(("Fit", "number", blank))
        symbols = _symbol_of_tests(measures)
        # Measures go by a key, so that the labels of variables named `n` or `p` leave them alone.
        for name in measures.columns:
            title = say(f"compare.measure_{name}") if name in titled else name
            titles[f"fit.{name}"] = say("compare.indented", text=symbols.get(name, title))
            rows.append((f"fit.{name}", _KINDS.get(name, "number"), measures[name].to_numpy()))
        names, kinds, values = zip(*rows, strict=True)
        frame, footer = pd.DataFrame(list(values), list(names), measures.index.rename(None)), measures.shape[1] + 1
        headings: dict[str | None, Wording] = {None: say("compare.quantity"), **self._models}
        table = Table(
            say("compare.models"), frame, "number", self._notes, headings, titles, row_kinds=kinds, footer_rows=footer
        )
        title, style = say("compare.title"), Style(max_rows=200)
        return Summary(title, self._facts, {"models": table}, style, glossary=self._glossary, **options)


@uses_caller
def compare(
    *fits: Foreign, folds: Foreign = None, seed: int | None = 0, groups: Foreign = None, repeats: int = 1
) -> Comparison:
    """Set fits of the same rows and response side by side.

    Parameters
    ----------
    *fits : Results, or one list or mapping of them
        A mapping gives their names. statsmodels' OLS, GLM, Logit, Probit and MNLogit formula fits may be among them.
        Where ours have sampling weights, so may a WLS or GLM with weights in proportion to those.
    folds : int, "loo", str or array, optional
        Also validate the models, of whatever families, on the same folds: so many, one row at a time, or those that a
        column or an array labels.
    seed : int or None
        For the folds.
    groups : str or array, optional
        Labels of rows that stay in one fold, such as a person's.
    repeats : int
        Deal the folds so many times, and average. The standard errors stay those of one dealing.

    Returns
    -------
    Comparison
        Its `table` has each fit's `glance()`. Maps add their Procrustes `disparity` from the first, and component
        solutions their mean `congruence` with it. `folds` adds the validated fit, and its gain over the first model,
        each with its standard error over the folds.

    Examples
    --------
    >>> import mvformula as mv
    >>> iris = mv.datasets.load("iris")
    >>> both = mv.compare({"linear": mv.lda("species ~ .", iris), "tree": mv.tree("species ~ .", iris)}, folds=10)
    >>> both.table["hit_rate"].tolist()
    [0.98, 0.96]
    """
    given, titles = by_name(fits)
    if folds is None and (groups is not None or repeats != 1):
        raise OptionError("groups and repeats say how folds are dealt. Give folds too, as in folds=10.")
    is_survey = any(isinstance(fit, Results) and fit.weight_type == "sampling" for fit in given.values())
    found = {name: _candidate(name, fit, is_survey) for name, fit in given.items()}
    check_comparable({name: (fit.rows, fit.points) for name, fit in found.items()})
    if folds is not None:
        check_same_responses(given)
    estimates, headings, likeness = aligned({name: fit.compared for name, fit in found.items()})
    table = pd.DataFrame([dict(fit.measures) for fit in found.values()], pd.Index(found, name="model"))
    table = table.fillna(pd.DataFrame([dict(fit.spare) for fit in found.values()], table.index))
    table = table.join(pd.DataFrame.from_dict(likeness, orient="index"))
    facts: list[Fact] = [(titles[name], fit.description) for name, fit in found.items()]
    design = _shared_design([fit.rows.design for fit in found.values()])
    facts += weight_facts(design) if design else []
    notes: list[Wording] = []
    scheme, validations = None, dict[str, Validation | RegressionValidation]()
    if folds is not None:
        scheme, validated, validations, other_priors = validate_together(found, folds, seed, groups, repeats)
        if other_priors:
            notes.append(say("compare.other_priors", names=[titles[name] for name in other_priors]))
        # A row that is left out alone is predicted from the rest of its group.
        leaky = [] if groups is None else ["loo_hit_rate"]
        table = table.drop(columns=[*validated.columns, *leaky], errors="ignore").join(validated)
        same = say("compare.same_folds", scheme=scheme.name, seed=scheme.seed)
        facts.append((say("compare.validation"), scheme.name if scheme.seed is None else same))
    withheld = [titles[name] for name, fit in found.items() if fit.withholds]
    notes += [say("compare.withheld", names=withheld)] if withheld else []
    glossary = joined_glossary(fit.glossary for fit in found.values())
    sentences = list(of_measures(table, titles, scheme))
    sentences = [*rows_left_out(design), *weighted_report(design, sentences)] if design else sentences
    sentences.insert(0, opening("models", {name: fit.outline for name, fit in found.items()}, titles))
    return Comparison(table, estimates, validations, facts, titles, headings, notes, glossary, sentences)


def _symbol_of_tests(measures: pd.DataFrame) -> dict[str, Wording]:
    """Name the test statistic, if it is the same for all."""
    tests = measures.reindex(columns=["statistic", "df_denom"]).dropna(subset="statistic")
    is_f = tests["df_denom"].notna()
    return {"statistic": say("symbols.f" if is_f.all() else "symbols.chi_square")} if is_f.nunique() == 1 else {}


def _shared_design(designs: Sequence[Design]) -> Design | None:
    """Return one that states the rows and weights of all, unless they differ, as those of maps without rows may."""
    sizes = [(design.counts.weight, design.weight_scale.design_effect) for design in designs]
    return next(filter(weight_facts, designs), designs[0]) if np.allclose(sizes, sizes[0]) else None


def _candidate(name: str, fit: Foreign, is_survey: bool) -> Candidate:
    if isinstance(fit, Results):
        return candidate_of(fit)
    # statsmodels' models are slow to import, and whoever has such a fit has imported them.
    from mvformula.analyses.comparison.foreign import candidate_of_statsmodels

    return candidate_of_statsmodels(name, fit, is_survey)
