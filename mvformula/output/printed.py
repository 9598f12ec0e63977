"""A frame of results that also knows how it is printed."""

from collections.abc import Sequence

import pandas as pd

from mvformula.arrays import Foreign
from mvformula.caller import warn
from mvformula.locale import Wording, english
from mvformula.locale.names import Glossary
from mvformula.output import frames
from mvformula.output.summary import Summary
from mvformula.output.table import Table


class PrintedFrame(pd.DataFrame):
    """A DataFrame whose `summary()` is a table for a paper. What is computed from it is a plain DataFrame."""

    _metadata = ["_declared"]  # noqa: RUF012
    _declared: tuple[Table, Glossary]

    @classmethod
    def of(cls, table: Table, glossary: Glossary, obstacles: Sequence[Wording] = ()) -> "PrintedFrame":
        """Return a table's numbers. The `obstacles` that left gaps in them go into a warning and into `attrs`."""
        frame = cls(table.numbers.copy())
        frame._declared = table, glossary
        if obstacles:
            frame.attrs["note"] = " ".join(map(english, obstacles))
            warn(frame.attrs["note"])
        return frame

    def summary(self, **options: Foreign) -> Summary:
        """Return the table in print. The options are those of `Results.summary`.

        A frame that was edited, or is given `index` or `kinds`, prints as `mvformula.table` prints any other.
        """
        declared, glossary = self._declared
        if options.keys() & {"index", "kinds"} or not declared.numbers.equals(pd.DataFrame(self)):
            return frames.table(pd.DataFrame(self), **options)
        return Summary("", (), {"table": declared}, glossary=glossary, **options)
