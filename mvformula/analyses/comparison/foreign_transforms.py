"""Have the transforms in a formula of statsmodels' learn again, from the rows that a fold leaves."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import patsy

from mvformula.arrays import Floats, Foreign, Ints, Places
from mvformula.design.sample import Sample
from mvformula.errors import DataError, NotApplicableError
from mvformula.formula.transforms import learn_from_some, stateful


def layout_of(model: Foreign) -> Foreign:
    """Return the formula engine's description of the design matrix, which statsmodels has kept under two names."""
    return getattr(model.data, "design_info", None) or getattr(model.data, "model_spec", None)


def relearned_exog(model: Foreign, places: Ints, kept: Places) -> Floats:
    """Return the design matrix of the model's rows, at these `places` in its table, as learned from those `kept`."""
    described = layout_of(model)
    if getattr(described, "transform_state", None):
        raise NotApplicableError(
            "Only patsy's transforms can be learned again in each fold. Fit the statsmodels model with patsy as its "
            "formula engine."
        )
    factors = getattr(described, "factor_infos", {})
    if not any(each.state.get("transforms") for each in factors.values()):
        return np.asarray(model.exog)
    weights, described = np.zeros(len(places)), _twin(described)
    weights[kept] = 1
    described.factor_infos = {factor: _twin(each) for factor, each in factors.items()}
    for each in described.factor_infos.values():
        transforms = {
            name: SimpleNamespace(transform=partial(learn_from_some, weights, partial(stateful, type(learned))))
            for name, learned in each.state.get("transforms", {}).items()
        }
        each.state = each.state | {"transforms": transforms}
    try:
        return np.asarray(patsy.build_design_matrices([described], model.data.frame.iloc[places], NA_action="raise")[0])
    except patsy.PatsyError as error:
        raise DataError(f"Its formula cannot be computed there: {error.message}.") from error


def averaged_unseen(model: Foreign, exog: Floats, rest: Sample) -> Floats:
    """Give the rows at a level that the `rest` lack the mean of the rest, in the columns of that factor's own term."""
    described = layout_of(model)
    for term, columns in getattr(described, "term_slices", {}).items():
        factors = getattr(described, "factor_infos", {})
        if [factors[each].type for each in term.factors if each in factors] != ["categorical"]:
            continue
        levels = pd.util.hash_pandas_object(pd.DataFrame(exog[:, columns]), index=False).to_numpy()
        if (is_unseen := ~np.isin(levels, pd.unique(levels[rest.rows]))).any():
            exog = exog.copy()
            exog[is_unseen, columns] = np.average(exog[rest.rows, columns], 0, rest.weights)
    return exog


def _twin(part: Foreign) -> Foreign:
    """Copy an object of patsy's, which refuses the `copy` module."""
    twin = object.__new__(type(part))
    vars(twin).update(vars(part))
    return twin
