"""Turn the tokens of one variable (`x`, `log(x)`, `C(x, Sum)`) into its description, resolving each name."""

import ast
import builtins
import keyword
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType

import pandas as pd

from mvformula import caller
from mvformula.arrays import Foreign, Label
from mvformula.data.levels import half_width
from mvformula.data.source import ABSENT, Source
from mvformula.errors import FormulaError, quote, suggestion
from mvformula.formula.expression import Expression
from mvformula.formula.functions import FACTOR_MARKS, FUNCTIONS, R_EQUIVALENTS
from mvformula.formula.operators import compiled
from mvformula.formula.tokens import Token, error_at
from mvformula.records import record

_LOGICAL = {"&": "and", "|": "or", "!": "not"}
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


@record
class FactorMark:
    """What `C(x, contrast, levels)` asks for."""

    contrast: Foreign = None
    levels: list[Label] | None = None
    ordered: bool = False


@record
class Variable:
    """One thing that a term multiplies.

    Attributes
    ----------
    key : str
        Formula text that gives this variable, in one spelling.
    label : str
        Its name in output.
    inputs : tuple of str
        The columns that it reads.
    text : str
        Formula text that gives it, as the user spelt it.
    """

    key: str
    label: str
    inputs: tuple[str, ...]
    expression: Expression | None = None
    mark: FactorMark | None = None
    text: str = ""

    @classmethod
    def of_column(cls, name: str) -> "Variable":
        """Describe a column that is used as it is."""
        key = quote(name)
        return cls(key, name, (name,), text=key)


def split_arguments(tokens: list[Token]) -> list[list[Token]]:
    """Split at the commas outside brackets."""
    arguments: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += token.is_operator(*OPENING) - token.is_operator(*CLOSING)
        if depth == 0 and token.is_operator(","):
            arguments.append([])
        else:
            arguments[-1].append(token)
    return [argument for argument in arguments if argument]


def closing_bracket(formula: str, tokens: list[Token], opening: int) -> int:
    """Find the position of the bracket that closes the one at `opening`."""
    depth = 0
    for position in range(opening, len(tokens)):
        depth += tokens[position].is_operator(*OPENING) - tokens[position].is_operator(*CLOSING)
        if depth == 0:
            return position
    raise error_at(formula, tokens[opening], "This bracket is never closed.")


class VariableReader:
    """Reads the variables of one formula."""

    def __init__(self, formula: str, source: Source) -> None:
        self.formula, self.source = formula, source

    def read(self, tokens: list[Token]) -> Variable:
        """Describe the variable that the tokens spell."""
        tokens = self._join_references(tokens)
        if len(tokens) > 2 and tokens[1].is_operator("="):
            return replace(self.read(tokens[2:]), label=tokens[0].text)
        if len(tokens) == 1 and tokens[0].kind != "string":
            return Variable.of_column(self._column(tokens[0]))
        label, text = self._written(tokens, str), self._written(tokens, quote)
        key = " ".join(token.text if token.kind != "quoted" else quote(token.text) for token in tokens)
        if self.is_call(tokens, *FACTOR_MARKS) and (arguments := split_arguments(tokens[2:-1])):
            mark = self._mark(tokens, arguments[1:])
            return replace(self.read(arguments[0]), key=key, label=label, text=text, mark=mark)
        code, inputs, constants = self._translate(tokens)
        return Variable(key, label, inputs, Expression(label, code, constants), text=text)

    def is_call(self, tokens: list[Token], *functions: str) -> bool:
        """Say whether the tokens are one call of one of the functions."""
        return (
            len(tokens) > 2
            and tokens[0].kind == "word"
            and half_width(tokens[0].text) in functions
            and tokens[1].is_operator("(")
            and closing_bracket(self.formula, tokens, 1) == len(tokens) - 1
        )

    def constant(self, tokens: list[Token], usage: str) -> Foreign:
        """Evaluate an argument that reads no column."""
        code, _, constants = self._translate(tokens, rows=False)
        try:
            return eval(code, constants)
        except Exception as error:
            raise error_at(self.formula, tokens[0]._replace(end=tokens[-1].end), usage) from error

    def _written(self, tokens: list[Token], write_name: Callable[[str], str]) -> str:
        """Return the tokens as they were typed, with half-width operators."""
        pieces = []
        for before, token in zip([tokens[0], *tokens], tokens, strict=False):
            text = write_name(token.text) if token.kind == "quoted" else token.text
            is_caret = token.is_operator("**") and token.end - token.start == 1
            pieces.append(" " * (token.start > before.end) + ("^" if is_caret else text))
        return "".join(pieces)

    def _join_references(self, tokens: list[Token]) -> list[Token]:
        """Make one name of `Q("a b")`, and of `frame["a"]` where `frame` is the caller's."""
        joined: list[Token] = []
        for token in tokens:
            joined.append(token)
            if [piece.kind for piece in joined[-4:]] != ["word", "operator", "string", "operator"]:
                continue
            head, opening, string, _ = joined[-4:]
            name = ast.literal_eval(string.text)
            if head.text == "Q" and opening.text + token.text == "()":
                joined[-4:] = [Token("quoted", name, head.start, token.end)]
            elif opening.text + token.text == "[]" and self._adopt_member(f"{head.text}.{name}"):
                joined[-4:] = [Token("quoted", f"{head.text}.{name}", head.start, token.end)]
        return joined

    def _adopt_member(self, name: str) -> bool:
        """Take `frame.a` or `frame$a` as a column, where `frame` is the caller's."""
        if name in self.source.vectors:
            return True
        head, _, member = name.replace("$", ".", 1).partition(".")
        frame = self.source.outside(head) if member else None
        found = isinstance(frame, pd.DataFrame) and member in frame.columns
        if found:
            self.source.adopt(name, frame[member])  # type: ignore[index]
        return found

    def _column(self, token: Token) -> str:
        """Resolve a name that stands alone."""
        if column := self.source.find(token.text):
            return column
        if token.text in self.source.names or self._adopt_member(token.text):
            return token.text
        value = self.source.outside(token.text)
        if value is ABSENT or callable(value) or isinstance(value, ModuleType):
            raise error_at(self.formula, token, self.source.describe_absence(token.text))
        self.source.adopt(token.text, value)
        return token.text

    def _mark(self, call: list[Token], arguments: list[list[Token]]) -> FactorMark:
        pieces: list[str] = []
        constants = {"FactorMark": FactorMark}
        function = half_width(call[0].text)
        for argument in arguments:
            code, _, found = self._translate(argument, prefix=f"_{len(pieces)}", rows=False)
            pieces.append(code)
            constants |= found
        # R's second argument is the levels; patsy's is the contrast.
        leading = [] if function == "C" else ["None"]
        try:
            mark = eval(f"FactorMark({', '.join(leading + pieces)})", constants)
            levels = None if mark.levels is None else list(mark.levels)
        except Exception as error:
            message = (
                f"{function}() takes a variable, then optionally a contrast, such as Treatment('b'), and levels=[...]."
            )
            raise error_at(self.formula, call[0], message) from error
        return FactorMark(mark.contrast, levels, mark.ordered or function == "ordered")

    def _translate(
        self, tokens: list[Token], prefix: str = "_", rows: bool = True
    ) -> tuple[str, tuple[str, ...], dict[str, Foreign]]:
        """Write Python in which placeholders stand for all names, so that no name is ever run as code."""
        inputs: dict[str, str] = {}
        constants: dict[str, Foreign] = {}
        pieces: list[str] = []
        bound = _bound_names(tokens)
        for token, after in zip(tokens, [*tokens[1:], Token("end", "", 0, 0)], strict=True):
            is_attribute = token.text.startswith(".") and pieces and pieces[-1][-1] in ")]"
            if token.kind == "number":
                pieces.append(half_width(token.text))
            elif token.kind in ("operator", "string") or after.is_operator("=") or is_attribute:
                pieces.append(_LOGICAL.get(token.text, token.text))
            elif token.kind == "word" and self._is_python(token.text, bound):
                pieces.append(token.text)
            else:
                may_be_rows = rows and pieces[-1:] != ["="]
                column, value, attributes = self._resolve(token, after.is_operator("("), rows, may_be_rows)
                if column is None:
                    constants[name := f"{prefix}k{len(constants)}"] = value
                else:
                    name = inputs.setdefault(column, f"_x{len(inputs)}")
                pieces.append(".".join([name, *attributes]))
        code = " ".join(pieces).replace(" % in % ", " in ").replace(" and and ", " and ").replace(" or or ", " or ")
        if rows:
            try:
                compiled(code)
            except SyntaxError:
                whole = tokens[0]._replace(end=tokens[-1].end)
                message = "This is not a valid expression. Put backticks around a name with spaces or operators."
                raise error_at(self.formula, whole, message) from None
        return code, tuple(inputs), constants

    def _is_python(self, word: str, bound: set[str]) -> bool:
        return word.partition(".")[0] in bound or (keyword.iskeyword(word) and word not in self.source.names)

    def _resolve(
        self, token: Token, called: bool, rows: bool, may_be_rows: bool
    ) -> tuple[str | None, Foreign, list[str]]:
        """Return the column or else the value that a name means, and the attributes that follow it."""
        if token.kind == "quoted":
            return self._column(token), None, []
        parts = token.text.split(".")
        for length in range(len(parts) - called, 0, -1) if rows else ():
            name = ".".join(parts[:length])
            if (column := self.source.find(name)) and not (length < len(parts) and _is_misspelt(parts[length])):
                return column, None, parts[length:]
            if length > 1 and self._adopt_member(name):
                return name, None, parts[length:]
        head, *attributes = [token.text] if token.text in FUNCTIONS else parts
        value = self._value(head, called and not attributes)
        if value is ABSENT:
            raise error_at(self.formula, token, self._describe_unknown(token.text, called))
        if may_be_rows and self.source.has_row_shape(value):
            self.source.adopt(head, value)
            return head, None, attributes
        if value is self.source.outside(head):
            value = self.source.remember(head, value)
        while attributes and isinstance(value, ModuleType) and hasattr(value, attributes[0]):
            value = getattr(value, attributes.pop(0))
        return None, value, attributes

    def _value(self, name: str, called: bool) -> Foreign:
        value, ours = self.source.outside(name), FUNCTIONS.get(half_width(name), ABSENT)
        if called and ours is not ABSENT and name not in self.source.constants:
            # An imported `log` or `scale` must not displace ours; one that the caller wrote does.
            return value if caller.is_own(value) else ours
        return next((found for found in (value, ours) if found is not ABSENT), getattr(builtins, name, ABSENT))

    def _describe_unknown(self, name: str, called: bool) -> str:
        if not called:
            return self.source.describe_absence(name)
        if name in R_EQUIVALENTS:
            return f"There is no function '{name}'. Write {R_EQUIVALENTS[name]}."
        if name == "cols":
            return "cols() stands for whole terms, alone or inside C(). Apply other functions to each column by name."
        if name in FACTOR_MARKS:
            return f"{name}() must enclose the whole variable, as in {name}(x > 3)."
        return f"There is no function '{name}'.{suggestion(name, [*FUNCTIONS, *FACTOR_MARKS])}"


def as_expression(variable: Variable) -> Variable:
    """Write a variable so that it can stand as a term: `a + b` in `cbind` becomes `I(a + b)`."""
    if variable.expression is None:
        return variable
    if not variable.inputs:
        raise FormulaError(f"'{variable.label}' uses no column of the data.")
    is_call = isinstance(ast.parse(variable.expression.code, mode="eval").body, ast.Call | ast.Subscript)
    return variable if is_call or variable.mark else replace(variable, text=f"I({variable.text})")


def _is_misspelt(attribute: str) -> bool:
    """Tell `Sepal.Lenght`, beside a column `Sepal`, from `Sepal.abs`."""
    return not hasattr(pd.Series, attribute)


def _bound_names(tokens: list[Token]) -> set[str]:
    """Return the names that a `lambda` or a comprehension introduces."""
    bound, binding = set(), False
    for token in tokens:
        if token.text in ("lambda", "for", ":", "in", ")"):
            binding = token.kind == "word" and token.text in ("lambda", "for")
        elif binding and token.kind == "word":
            bound.add(token.text)
        elif not token.is_operator(","):
            binding = False
    return bound
