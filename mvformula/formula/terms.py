"""Read a formula into terms.

Sums are read here, in a loop: patsy has no `.`, and its parser overflows the stack near 500 terms.
Products (`a * b`, `a / b`, `(a + b)^2`) go to patsy's term algebra.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import patsy

from mvformula import caller
from mvformula.data.source import Source
from mvformula.errors import FormulaError, TooLargeError
from mvformula.formula.expression import Expression
from mvformula.formula.functions import FACTOR_MARKS, FUNCTIONS
from mvformula.formula.selection import Selection, memory_of
from mvformula.formula.tokens import Token, error_at, tokenize
from mvformula.formula.variables import Variable, VariableReader, as_expression, closing_bracket, split_arguments
from mvformula.records import record

Term = tuple[str, ...]
"""The keys of the variables that a term multiplies."""

MOST_INTERACTIONS = 20_000
_KNOWN_FUNCTIONS = {*FUNCTIONS, *FACTOR_MARKS, "cbind", "cols", "Q"}


@record
class Formula:
    """The terms of each side, and of the covariates, with the variables that they name."""

    left: list[Term]
    right: list[Term]
    covariates: list[Term]
    variables: dict[str, Variable]

    def label(self, term: Term) -> str:
        """Name a term for output."""
        return ":".join([self.variables[key].label for key in term])

    def with_expressions(self, learned: Mapping[str, Expression]) -> "Formula":
        """Put expressions that have learned in place of those of some variables."""
        changed = {key: replace(self.variables[key], expression=expression) for key, expression in learned.items()}
        return replace(self, variables=self.variables | changed) if changed else self

    def write(self, terms: Iterable[Term]) -> str:
        """Write terms as formula text."""
        return " + ".join(":".join(self.variables[key].text for key in term) for term in terms)


def keys_of(terms: Iterable[Term]) -> list[str]:
    """List the variables in the terms, each once, in order."""
    return list(dict.fromkeys(key for term in terms for key in term))


def parse(formula: str, source: Source, covariates: str | None = None, reserved: Collection[str] = ()) -> Formula:
    """Read a formula. `.` stands for the columns that are not on the other side, covariates or `reserved`."""
    variables: dict[str, Variable] = {}
    controls = [] if covariates is None else _Parser(covariates, source, variables).one_side()
    source.withheld = {*source.withheld, *reserved, *(name for each in variables.values() for name in each.inputs)}
    taken = set(source.withheld)
    parser = _Parser(formula, source, variables)
    sides = dict(zip(("left", "right"), parser.sides(), strict=True))
    dotted = [name for name, tokens in sides.items() if any(map(_is_dot, tokens))]
    if len(dotted) == 2:
        raise FormulaError("'.' can stand on one side only. Name the variables of the other side.")
    if dotted and len(source.names) == 1 and (cause := source.misreading()):
        raise FormulaError(f"The data has one column. {cause}")
    terms = {}
    for name in sorted(sides, key=dotted.__contains__):
        taken.update(column for variable in variables.values() for column in variable.inputs)
        free = [column for column in source.names if column not in taken] if name in dotted else []
        dot = [parser.register(Variable.of_column(column)) for column in free if not source.is_padding(column)]
        terms[name] = parser.terms(sides[name], dot, is_left=name == "left")
    keys = keys_of(terms["left"] + terms["right"] + controls)
    for key in keys:
        if variables[key].label.startswith("Unnamed: ") and dotted and variables[key].label not in formula:
            raise FormulaError(
                f"'.' would take in the column '{variables[key].label}', which has no header and is likely a saved "
                f"row number. Read the file with index_col=0, or write '. - {key}'. {source.misreading()}".strip()
            )
    return Formula(terms["left"], terms["right"], controls, {key: variables[key] for key in keys})


def updated(old: Formula, change: str, source: Source) -> str:
    """Write the formula in which each `.` of `change` stands for that side of the old one."""
    source.constants.pop(memory_of(change), None)
    parser = _Parser(change, source, dict(old.variables))
    left, right = parser.sides()
    new = Formula(
        parser.terms(left, old.left, is_left=True) if left else old.left,
        parser.terms(right, old.right),
        [],
        parser.variables,
    )
    return f"{new.write(new.left)} ~ {new.write(new.right) or 1}".strip()


def _is_dot(token: Token) -> bool:
    return token.kind == "word" and token.text == "."


class _Parser:
    def __init__(self, formula: str, source: Source, variables: dict[str, Variable]) -> None:
        if not isinstance(formula, str):
            raise FormulaError(f"Write the variables as text, joined by '+'; got {formula!r:.60}.")
        self.formula, self.source, self.variables = formula, source, variables
        self.reader = VariableReader(formula, source)
        self.tokens = tokenize(formula, source.names, _KNOWN_FUNCTIONS)

    def sides(self) -> tuple[list[Token], list[Token]]:
        tildes, depth = [], 0
        for position, token in enumerate(self.tokens):
            if token.kind == "operator":
                depth += (token.text == "(") - (token.text == ")")
                if token.text == "~" and depth == 0:
                    tildes.append(position)
        if len(tildes) > 1:
            raise error_at(self.formula, self.tokens[tildes[1]], "A formula has only one '~'.")
        return (self.tokens[: tildes[0]], self.tokens[tildes[0] + 1 :]) if tildes else ([], self.tokens)

    def one_side(self) -> list[Term]:
        left, right = self.sides()
        if left or any(map(_is_dot, right)):
            raise FormulaError(f"Name the covariates, as in 'age + C(sex)'; got '{self.formula}'.")
        return self.terms(right, [])

    def register(self, variable: Variable) -> Term:
        self.variables.setdefault(variable.key, variable)
        return (variable.key,)

    def terms(self, tokens: list[Token], dot: list[Term], is_left: bool = False) -> list[Term]:
        if not tokens:
            return []
        self._side, self._at, self._dot = tokens, 0, dot
        self._must_remove = is_left and not any(map(_is_dot, tokens))
        terms = self._sum()
        if self._at < len(tokens):
            raise self._unexpected(tokens[self._at])
        return terms

    def _unexpected(self, token: Token) -> FormulaError:
        return error_at(
            self.formula,
            token,
            f"'{token.text}' is out of place. Join terms with '+', put arithmetic inside I(), and put backticks "
            "around a name with spaces or operators.",
        )

    def _take(self, *operators: str) -> Token | None:
        if self._at < len(self._side) and self._side[self._at].is_operator(*operators):
            self._at += 1
            return self._side[self._at - 1]
        return None

    def _sum(self) -> list[Term]:
        terms: dict[frozenset[str], Term] = {}
        sign = self._take("+", "-")
        while True:
            for term in self._product():
                if sign is None or sign.text == "+":
                    terms.setdefault(frozenset(term), term)
                elif terms.pop(frozenset(term), None) is None:
                    self._check_idle_removal(sign, term, terms.values())
            if not (sign := self._take("+", "-")):
                return list(terms.values())

    def _check_idle_removal(self, sign: Token, term: Term, terms: Iterable[Term]) -> None:
        """Refuse a removal that removes nothing where the user clearly expects an effect."""
        if self._must_remove:
            raise error_at(self.formula, sign, "'-' removes a term. For a difference, write I(a - b).")
        if self.variables[term[0]].expression:
            raise error_at(self.formula, sign, "There is no such term to remove. For several, write '- a - b'.")
        inputs = self.variables[term[0]].inputs
        for other in terms if len(term) == 1 else ():
            if len(other) == 1 and self.variables[other[0]].inputs == inputs:
                written = self.variables[other[0]].text
                raise error_at(self.formula, sign, f"There is no such term to remove. Did you mean '- {written}'?")

    def _product(self) -> list[Term]:
        operands = [self._operand()]
        if not (operator := self._take(":", "*", "/", "**")):
            return operands[0]
        numbers: dict[str, int] = {}
        text, sizes = _patsy_sum(operands[0], numbers), [len(operands[0])]
        while operator:
            if operator.text == "**":
                power = self._power(operator, operands[-1])
                sizes[-1] = sum(math.comb(sizes[-1], degree) for degree in range(1, power + 1))
                text += f"**{power}"
            else:
                operands.append(self._operand())
                sizes.append(len(operands[-1]) + (operator.text != ":"))
                text += operator.text + _patsy_sum(operands[-1], numbers)
            if not all(operands):
                raise error_at(self.formula, operator, "Both sides of this need a variable. Put arithmetic in I().")
            operator = self._take(":", "*", "/", "**")
        if math.prod(sizes) > MOST_INTERACTIONS:
            raise TooLargeError(
                f"The formula asks for about {math.prod(sizes):,} interactions; the limit is {MOST_INTERACTIONS:,}. "
                "Cross fewer variables, or to a lower degree."
            )
        keys = list(numbers)
        products = patsy.ModelDesc.from_formula(f"0 + {text}").rhs_termlist
        return [tuple(keys[int(factor.code[1:])] for factor in term.factors) for term in products]

    def _power(self, operator: Token, base: list[Term]) -> int:
        exponent = self._side[self._at].text if self._at < len(self._side) else ""
        if len(base) == 1 or not exponent.isdecimal() or int(exponent) < 1:
            message = "Between terms, '^' crosses them, as in (a + b)^2. For a power, write I(x^2)."
            raise error_at(self.formula, operator, message)
        self._at += 1
        return min(int(exponent), max(len(base), 1))

    def _operand(self) -> list[Term]:
        if self._at == len(self._side):
            raise error_at(self.formula, self._side[-1], "A term must follow this.")
        start, token = self._at, self._side[self._at]
        if self._take("("):
            end = closing_bracket(self.formula, self._side, start)
            terms = self._sum()
            if self._at != end:
                raise self._unexpected(self._side[self._at])
            self._at += 1
            return terms
        if token.kind == "operator":
            raise self._unexpected(token)
        self._at += 1
        if _is_dot(token):
            return self._dot
        if token.kind == "number" and float(token.text) in (0, 1):
            if token.text in self.source.names:
                message = f"A bare {token.text} means the intercept. For the column, write `{token.text}`."
                raise error_at(self.formula, token, message)
            return []
        if token.kind == "string" or (token.kind == "number" and not self.source.find(token.text)):
            raise self._unexpected(token)
        self._pass_calls_and_attributes()
        tokens = self._side[start : self._at]
        arguments = split_arguments(tokens[2:-1]) if self.reader.is_call(tokens, "cbind") else [tokens]
        spelt = [each for argument in arguments for each in self._spelt_out(argument)]
        return [self.register(as_expression(self.reader.read(each))) for each in spelt]

    def _spelt_out(self, tokens: list[Token]) -> list[list[Token]]:
        """Write `cols(...)`, alone or as the variable of `C()`, once for each of its columns."""
        is_marked = self.reader.is_call(tokens, *FACTOR_MARKS) and len(tokens) > 3
        call = split_arguments(tokens[2:-1])[0] if is_marked else tokens
        if not self.reader.is_call(call, "cols") or caller.is_own(self.source.outside("cols")):
            return [tokens]
        before, after = (tokens[:2], tokens[2 + len(call) :]) if is_marked else ([], [])
        names = Selection(self.reader, call).columns()
        return [[*before, Token("quoted", name, call[0].start, call[-1].end), *after] for name in names]

    def _pass_calls_and_attributes(self) -> None:
        while self._at < len(self._side):
            token = self._side[self._at]
            if token.is_operator("(", "["):
                self._at = closing_bracket(self.formula, self._side, self._at) + 1
            elif token.kind == "word" and token.text.startswith(".") and not _is_dot(token):
                self._at += 1
            else:
                return


def _patsy_sum(terms: list[Term], numbers: dict[str, int]) -> str:
    """Write the terms with placeholders, bracketed by halves to keep patsy's recursion shallow."""
    if len(terms) > 1:
        half = len(terms) // 2
        return f"({_patsy_sum(terms[:half], numbers)} + {_patsy_sum(terms[half:], numbers)})"
    return "(" + ":".join(f"v{numbers.setdefault(key, len(numbers))}" for term in terms for key in term) + ")"
