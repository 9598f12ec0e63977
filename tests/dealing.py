"""The folds of a fit, for tests that refit them by hand."""


def dealt(fit, folds, seed=0, groups=None, repeats=1, others=()):
    """Return the weight that each row in use has in each fold, when the fit is compared with any `others`."""
    return list(fit.validator.deal(folds, seed, groups, repeats, [each.rows for each in others]).deal())
