"""The sentences that report a comparison."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mvformula.analyses.comparison.candidate import Outline
from mvformula.inference.validation.folds import Scheme
from mvformula.locale import Wording, say
from mvformula.locale.fields import first_few

_REPORTED = """
    k ndim n_leaves cancorr hit_rate rsquared pseudo_rsquared explained stress disparity congruence rmsr silhouette
    inertia aic
"""


def opening(entry: str, outlines: Mapping[str, Outline], titles: Mapping[str, Wording]) -> Wording:
    """Introduce the models, each by its analysis and its terms."""
    models = [
        say(
            "compare.outline" if terms else "compare.outline_bare",
            model=titles[name],
            title=title,
            terms=first_few(terms),
        )
        for name, (title, terms) in outlines.items()
    ]
    return say(f"compare.opening_{entry}", count=len(models), models=models)


def of_measures(table: pd.DataFrame, titles: Mapping[str, Wording], scheme: Scheme | None) -> Iterator[Wording]:
    """Report each model's fit to its own rows, and then to held-out ones."""
    for name, row in table.iterrows():
        known = row.reindex(_REPORTED.split()).dropna()
        # The first model is the yardstick of likeness.
        known = known.drop(["disparity", "congruence"] * (name == table.index[0]), errors="ignore")
        if measures := [say(f"compare.value_{measure}", value=value) for measure, value in known.items()]:
            yield say("compare.measures_reported", model=titles[str(name)], measures=measures)
    if scheme is None:
        return
    yield say("compare.folds_reported", scheme=scheme.name)
    measure, first = "hit_rate" if "cv_hit_rate" in table else "rsquared", titles[table.index[0]]
    for name, row in table.iterrows():
        model, value, error = titles[str(name)], row[f"cv_{measure}"], row[f"cv_{measure}_se"]
        yield say(f"compare.held_out_{measure}", model=model, value=value, error=error)
        if name != table.index[0]:
            gain, error = row[["cv_gain", "cv_gain_se"]] * (100 if measure == "hit_rate" else 1)
            yield say(f"compare.gain_{measure}", first=first, value=gain, error=error)


def of_steps(tests: pd.DataFrame, titles: Mapping[str, Wording], is_pseudo_f: bool) -> Iterator[Wording]:
    """Report what each model adds to the one before it."""
    names = list(titles.values())
    for small, big, (_, test) in zip(names, names[1:], tests.iterrows(), strict=False):
        if pd.isna(test["pvalue"]):
            yield say("compare.step_untested", small=small, big=big)
        else:
            verdict = "better" if test["pvalue"] < 0.05 else "no_better"
            if is_pseudo_f:
                yield say(f"rda.step_{verdict}", small=small, big=big, value=test["value"], test=test)
            else:
                yield say(f"compare.step_{verdict}", small=small, big=big, value=test["value"], test=test)
