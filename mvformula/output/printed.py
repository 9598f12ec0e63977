"""Results that are no fit, in print: frames that know their table, and the sentences of a report."""

from collections.abc import Mapping, Sequence
from typing import Self

import pandas as pd

from mvformula.arrays import Foreign, Label
from mvformula.caller import warn
from mvformula.locale import Wording, english, marked, say
from mvformula.locale.markup import Prose
from mvformula.locale.names import Glossary
from mvformula.locale.voice import speaking
from mvformula.output import frames
from mvformula.output.defaults import voice_for
from mvformula.output.summary import Summary
from mvformula.output.table import Table


def prose(
    sentences: Sequence[Wording], glossary: Glossary, labels: Mapping[Label, str] | None, lang: str | None
) -> str:
    """Write the sentences of a report."""
    with speaking(voice_for(glossary, lang, labels)):
        return Prose.of(marked(say("fit.report", sentences=sentences)))


class PrintedFrame(pd.DataFrame):
    """A DataFrame whose `summary()` is a table for a paper. What is computed from it is a plain DataFrame."""

    _metadata = ["_declared"]  # noqa: RUF012
    _declared: tuple[str, Table, Glossary]

    @classmethod
    def of(cls, table: Table, glossary: Glossary, obstacles: Sequence[Wording] = (), name: str = "table") -> Self:
        """Return a table's numbers. The `obstacles` that left gaps in them go into a warning and into `attrs`."""
        frame = cls(table.numbers.copy())
        frame._declared = name, table, glossary
        if obstacles:
            frame.attrs["note"] = " ".join(map(english, obstacles))
            warn(frame.attrs["note"])
        return frame

    @property
    def declared(self) -> Table | None:
        """Its table, unless the frame was edited."""
        return self._declared[1] if self._declared[1].numbers.equals(pd.DataFrame(self)) else None

    def summary(self, **options: Foreign) -> Summary:
        """Return the table in print. The options are those of `Results.summary`.

        A frame that was edited, or is given `index` or `kinds`, prints as `mvformula.table` prints any other.
        """
        name, declared, glossary = self._declared
        if options.keys() & {"index", "kinds"} or self.declared is None:
            return frames.table(pd.DataFrame(self), **options)
        return Summary("", (), {name: declared}, glossary=glossary, **options)


class ReportedFrame(PrintedFrame):
    """A `PrintedFrame` that also has `report()`."""

    _metadata = ["_declared", "_sentences"]  # noqa: RUF012
    _sentences: Sequence[Wording]

    @classmethod
    def saying(cls, name: str, table: Table, glossary: Glossary, sentences: Sequence[Wording]) -> Self:
        """Return a table's numbers, with the sentences that report them."""
        frame: Self = cls.of(table, glossary, name=name)
        frame._sentences = sentences
        return frame

    def report(self, labels: Mapping[Label, str] | None = None, lang: str | None = None) -> str:
        """Put the table as it was found in APA-style sentences. The parameters are those of `Results.report`."""
        return prose(self._sentences, self._declared[-1], labels, lang)
