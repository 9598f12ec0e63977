"""How every permutation test states the permutations that it used."""

from mvformula.inference.resampling.shuffles import ShuffleTally
from mvformula.locale import Wording, say


def tally_phrase(tally: ShuffleTally) -> Wording:
    """State their number, as the value of a fact or inside a note."""
    return say("shuffles.all" if tally.is_exact else "shuffles.drawn", count=tally.used)


def tally_sentence(tally: ShuffleTally) -> Wording:
    """Report where the p-values came from."""
    return say("shuffles.report_all" if tally.is_exact else "shuffles.report_drawn", count=tally.used)


def is_significant(pvalue: float) -> bool:
    """Reject at .05 itself too: a permutation p-value can equal it, and only then is the level 5%."""
    return bool(pvalue <= 0.05)


def tally_notes(tally: ShuffleTally) -> list[Wording]:
    """Warn if they are too few for any p-value below .05."""
    return [say("shuffles.too_few", smallest=tally.smallest_pvalue)] * (tally.smallest_pvalue >= 0.05)
