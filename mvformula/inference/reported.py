"""Results that are not fits, in print: their sentences, and frames that also print for a paper."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, Unpack

import pandas as pd

from mvformula.arrays import Label
from mvformula.locale import Wording, marked, say
from mvformula.locale.markup import Prose
from mvformula.locale.names import Glossary
from mvformula.locale.voice import speaking
from mvformula.output.defaults import voice_for
from mvformula.output.summary import Summary, SummaryOptions
from mvformula.output.table import Table


def prose(
    sentences: Sequence[Wording], glossary: Glossary, labels: Mapping[Label, str] | None, lang: str | None
) -> str:
    """Write the sentences of a report."""
    with speaking(voice_for(glossary, lang, labels)):
        return Prose.of(marked(say("fit.report", sentences=sentences)))


class InPrint(NamedTuple):
    """A table with its name, and the sentences that report it."""

    name: str
    table: Table
    sentences: Sequence[Wording]
    glossary: Glossary


class ReportedFrame(pd.DataFrame):
    """A frame that also has `summary()` and `report()`. What is selected or computed from it is a plain frame."""

    _metadata = ["in_print"]  # noqa: RUF012
    in_print: InPrint

    @classmethod
    def of(cls, numbers: pd.DataFrame, in_print: InPrint) -> Self:
        """Join the numbers to their words."""
        frame = cls(numbers.copy())
        frame.in_print = in_print
        return frame

    def summary(self, **options: Unpack[SummaryOptions]) -> Summary:
        """Return the table in print. The options are those of `Results.summary`."""
        name, table, _, glossary = self.in_print
        return Summary("", (), {name: table}, glossary=glossary, **options)

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the table in APA-style sentences. The parameters are those of `Results.report`."""
        return prose(self.in_print.sentences, self.in_print.glossary, labels, lang)
