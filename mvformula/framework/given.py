"""Models that take their input ready made, such as a cross table or distances, in place of a formula and data."""

from typing import ClassVar, Self

from mvformula.arrays import Foreign
from mvformula.design.rows import Rows
from mvformula.errors import NotApplicableError
from mvformula.framework.model import Model, R, S


class GivenRows(Rows):
    """Rows that keep distances, which must go when the rows do."""

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """Return a fit's data, or say that it is gone."""
        if not isinstance(rows, cls):
            raise NotApplicableError(
                "This needs the fitted rows or distances, and a fit that was loaded or had its data removed holds "
                "none. Refit with update(data=...), or if it came from distances, afresh from those."
            )
        return rows


class GivenModel(Model[S, R]):
    """A model whose `formula` may be the input itself. That moves to the rows once it is read, and leaves it empty."""

    given_kind: ClassVar[str]
    """What such input is called, in an error."""

    def read_given(self, data: Foreign) -> Rows:
        """Read the input that stands in `formula`, into a subclass of `Rows` that keeps it."""
        raise NotImplementedError

    def given_again(self, data: Foreign) -> dict[str, Foreign]:
        """Return the arguments that give the input to another model; `data` is what `update` was passed, or None."""
        raise NotImplementedError

    def read(self, data: Foreign) -> Rows:
        """Read the formula's variables, or the given input."""
        return super().read(data) if isinstance(self.formula, str) else self.read_given(data)

    def stand_ins(self, rows: Rows) -> dict[str, object]:
        """Leave no formula in place of given input."""
        return super().stand_ins(rows) | ({} if isinstance(self.formula, str) else {"formula": ""})

    def changed(self, formula: str | None = None, **options: Foreign) -> Self:
        """Return a model with other options, or where it has a formula with another; see `Model.changed`."""
        if self.formula:
            return super().changed(formula, **options)
        self.check_names(options)
        if formula is not None:
            raise NotApplicableError(
                f"This fit came from {self.given_kind}, so it has no formula to update. Call {self.name}() afresh."
            )
        old: dict[str, Foreign] = self.as_dict() | self.given_again(options.pop("data", None))
        if options.get("weights", old["weights"]) is None:
            old["weight_type"] = None
        return type(self)(**old | options)
