"""Make an estimator of an analysis."""

from mvformula.arrays import Foreign
from mvformula.caller import uses_caller
from mvformula.errors import check_choice
from mvformula.framework.model import ANALYSES


@uses_caller
def as_estimator(analysis: str, formula: str = "~ .", **options: Foreign) -> Foreign:
    """Make a scikit-learn classifier, regressor, transformer or clusterer of an analysis.

    Parameters
    ----------
    analysis : str
        The name of its function, such as `"lda"`.
    formula : str
        The right side alone, over the columns of `X`; an array's are `x0`, `x1`, and so on. The response is `y`.
    **options
        The analysis's options, which are the estimator's parameters. A tree also takes `kind`, `"classifier"` or
        `"regressor"`, and otherwise follows `y`. `eval_env` says whose functions and constants the formula names.
        `weight_type` says how to read `sample_weight`: by default as frequencies if whole, else as sampling weights.
        An option that is named like a method, as `transform` is, becomes the parameter `transform_option`.

    Returns
    -------
    estimator
        After `fit(X, y, sample_weight=None)`, `results_` holds the analysis's Results.

    Examples
    --------
    >>> import mvformula as mv
    >>> iris = mv.datasets.load("iris")
    >>> x, y = iris.drop(columns="species"), iris["species"]
    >>> mv.as_estimator("lda", "~ log(petal_length) + sepal_width").fit(x, y).predict(x.head(1)).tolist()
    ['setosa']
    """
    from mvformula.framework.estimator.adapters import estimator_class

    check_choice("analysis", analysis, sorted(ANALYSES))
    return estimator_class(analysis)().set_params(formula=formula, **options).with_caller_variables()
