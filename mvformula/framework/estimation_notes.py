"""What a printout says of the estimator of the moments: its facts, sentences and checks."""

from collections.abc import Iterator

from mvformula.design.design import Design
from mvformula.design.estimators import Cor
from mvformula.inference.checks import Check
from mvformula.locale import Wording, first_few, say
from mvformula.numerics.moments import Moments
from mvformula.output.summary import Fact

_LARGE_LOSS, _LARGE_REPAIR = 0.2, 0.05


def untestable(design: Design, moments: Moments) -> Wording:
    """Say why normal-theory tests do not apply, if they do not."""
    if how := moments.estimation:
        return say(f"estimation.untestable_{how.missing if how.cor == 'pearson' else how.cor}")
    return say("components.untestable") if design.matrix and design.matrix.repair else ""


def listwise_facts(design: Design, cor: Cor) -> list[Fact]:
    """State how many rows could be kept, where dropping the incomplete ones lost over a fifth."""
    counts = design.counts
    if not counts.partial or (lost := 1 - counts.complete / counts.length) <= _LARGE_LOSS + 1e-12:
        return []
    option = f'missing="{"em" if cor == "pearson" else "pairwise"}"'
    kept = say("estimation.would_keep", share=lost, option=option, rows=counts.used + counts.partial)
    return [(say("estimation.missing"), kept)]


def em_facts(steps: int, converged: bool) -> list[Fact]:
    """State how EM ended, if it ran."""
    return [(say("estimation.missing"), _ending(steps, converged))] if steps else []


def _ending(steps: int, converged: bool) -> Wording:
    return say("estimation.em" if converged else "estimation.em_failed", steps=steps)


def em_sentences(steps: int, converged: bool) -> list[Wording]:
    """Report the same."""
    return [say("estimation.em_reported"), *[say("estimation.em_failure")] * (not converged)] if steps else []


def _continuous(design: Design, moments: Moments) -> list[Wording]:
    """Name the variables that polychoric correlations did not take for items."""
    if not moments.estimation or (ordinal := moments.estimation.ordinal) is None:
        return []
    terms = design.formula.right
    return first_few([design.formula.label(term) for term, is_item in zip(terms, ordinal, strict=True) if not is_item])


def _filled_pairs(moments: Moments) -> int:
    how = moments.estimation
    return int(how.filled.sum()) // 2 if how and how.filled is not None else 0


def estimation_facts(design: Design, moments: Moments, cor: Cor) -> Iterator[Fact]:
    """State the kind of correlation, what was done about gaps or could be, and any repair."""
    how = moments.estimation
    yield from listwise_facts(design, cor)
    if how and how.missing:
        method = _ending(how.steps, how.converged) if how.steps else say("estimation.pairwise", fewest=how.fewest)
        yield say("estimation.missing"), say("estimation.share_and", share=how.share, method=method)
    if cor != "pearson":
        yield say("estimation.correlations"), say(f"estimation.cor_{cor}")
    if names := _continuous(design, moments):
        yield say("estimation.continuous"), say("estimation.not_items", names=names)
    if count := _filled_pairs(moments):
        yield say("estimation.empty_cells"), say("estimation.filled", count=count)
    if how and how.repair:
        yield say("estimation.repair"), say("estimation.repaired", change=how.repair)


def estimation_sentences(moments: Moments) -> Iterator[Wording]:
    """Report what was done."""
    if not (how := moments.estimation):
        return
    if how.ordinal is not None:
        kind = "polychoric" if how.ordinal.all() else "mixed" if how.ordinal.any() else "no_items"
        yield say(f"estimation.used_{kind}")
    elif how.cor == "spearman":
        yield say("estimation.used_spearman")
    if count := _filled_pairs(moments):
        yield say("estimation.filled_reported", count=count)
    if how.missing:
        yield say("estimation.share_reported", share=how.share)
    if how.missing == "pairwise":
        yield say("estimation.pairwise_reported", fewest=how.fewest)
    yield from em_sentences(how.steps, how.converged)
    if how.repair:
        yield say("estimation.repair_reported", change=how.repair)


def estimation_checks(moments: Moments) -> Iterator[Check]:
    """Check that EM converged, that no cell was filled, and that a repair was slight."""
    how = moments.estimation
    if how and how.steps:
        note = "" if how.converged else say("estimation.em_failure")
        yield Check("em_converged", float(how.converged), flagged=not how.converged, note=note)
    if count := _filled_pairs(moments):
        yield Check("filled_pairs", count, flagged=True, note=say("estimation.filled_reported", count=count))
    if how and how.repair:
        note = say("estimation.repair_reported", change=how.repair)
        yield Check("repair", how.repair, flagged=how.repair > _LARGE_REPAIR, note=note)
