"""`cols(...)`: many columns at once, by a pattern, a run or a list. Names are looked up, never parsed."""

from collections.abc import Callable, Iterable, Set
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from mvformula.data.source import Source, folded
from mvformula.errors import FormulaError, listed
from mvformula.formula.tokens import Token, error_at
from mvformula.formula.variables import VariableReader, split_arguments

_USAGE = "cols() takes a pattern, as in cols('Q2_*'); a run, as in cols('A1', to='A5'); or a list of names."


def memory_of(formula: str) -> str:
    """Name the constant in which a source keeps the arguments of a formula's calls of `cols`."""
    return f"cols in {formula}"


class Selection:
    """The columns that one call of `cols` names."""

    def __init__(self, reader: VariableReader, call: list[Token]) -> None:
        self.reader, self.source, self.call = reader, reader.source, call

    def columns(self) -> list[str]:
        """List them in the order of the arguments; a pattern, a run or a set gives the table's order."""
        arguments = split_arguments(self.call[2:-1])
        named = [len(argument) > 1 and argument[1].is_operator("=") for argument in arguments]
        if named == [False, True] and arguments[1][0].text == "to" and len(arguments[1]) > 2:
            return self._run(self._value(arguments[0]), self._value(arguments[1][2:]))
        if not arguments or any(named):
            raise self._error(_USAGE)
        return list(dict.fromkeys(name for argument in arguments for name in self._expand(self._value(argument))))

    def _error(self, message: str) -> FormulaError:
        return error_at(self.reader.formula, self.call[0]._replace(end=self.call[-1].end), message)

    def _value(self, tokens: list[Token]) -> str | list[str]:
        """Evaluate an argument to a pattern or to names. A refit gets the same, and keeps no frame that gave them."""
        known: dict[int, str | list[str]] = self.source.constants.setdefault(memory_of(self.reader.formula), {})
        if tokens[0].start not in known:
            known[tokens[0].start] = self._evaluate(tokens)
        return known[tokens[0].start]

    def _evaluate(self, tokens: list[Token]) -> str | list[str]:
        first = tokens[0]
        is_bare = len(tokens) == 1 and first.kind != "string"
        is_list = first.kind == "word" and pd.api.types.is_list_like(self.source.outside(first.text))
        if is_bare and not is_list and (first.kind == "quoted" or self.source.find(first.text)):
            return [first.text]
        if any(token.is_operator(":", "*") for token in tokens) and not any(token.is_operator("[") for token in tokens):
            raise self._error(_USAGE)
        value = VariableReader(self.reader.formula, Source.of(self.source)).constant(tokens, _USAGE)
        if isinstance(value, str):
            return value
        if isinstance(value, int | np.integer):
            return [str(value)]
        if not isinstance(value, Iterable):
            raise self._error(_USAGE)
        names = [str(name) for name in value]
        return sorted(names, key=lambda name: self.source.names.get(name, -1)) if isinstance(value, Set) else names

    def _expand(self, value: str | list[str]) -> list[str]:
        if isinstance(value, str):
            return self._matching(value)
        if not value:
            raise self._error("This list of columns is empty.")
        return [self._column(name) for name in value]

    def _column(self, name: str) -> str:
        if (column := self.source.find(name)) not in self.source.names:
            raise self._error(self.source.describe_absence(name))
        return str(column)

    def _matching(self, pattern: str) -> list[str]:
        if (column := self.source.find(pattern)) in self.source.names:
            return [str(column)]
        # Survey tools write names such as Q1[SQ001], so brackets that pick no column are tried as text.
        if found := self._globbed(pattern) or self._globbed(pattern.replace("[", "[[]")):
            return found
        if near := self._globbed(pattern, lambda text: folded(text).casefold()):
            raise self._error(f"No column matches '{pattern}', since case counts. There are {listed(near)}.")
        cause = self.source.misreading() or f"The columns are {listed(self.source.names)}."
        raise self._error(f"No column matches '{pattern}'. In a pattern, * is any text and ? one character. {cause}")

    def _globbed(self, pattern: str, spelt: Callable[[str], str] = folded) -> list[str]:
        pattern = spelt(pattern)
        return self._real(name for name in self.source.names if fnmatchcase(spelt(name), pattern))

    def _run(self, *ends: str | list[str]) -> list[str]:
        names = [name for end in ends for name in ([end] if isinstance(end, str) else end)]
        if len(names) != 2:
            raise self._error(_USAGE)
        first, last = (self.source.names[self._column(name)] for name in names)
        if last < first:
            raise self._error(f"'{names[1]}' comes before '{names[0]}' in the table. Name the earlier column first.")
        return self._real(dict.fromkeys(map(str, self.source.frame.columns[first : last + 1])))

    def _real(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.source.is_padding(name)]
