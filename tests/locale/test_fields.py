"""Each format of a field."""

import pickle

import pytest

from mvformula.locale import Message, marked, say, write
from mvformula.locale.markup import Run, runs
from mvformula.locale.names import Entry, Glossary
from mvformula.locale.voice import Voice, speaking

F_TEST = {"value": 0.35, "statistic": 2.048, "df_num": 9, "df_denom": 1034.223, "pvalue": 0.0635}
CHI_SQUARE = {"statistic": 88.288, "df_num": 6, "df_denom": float("nan"), "pvalue": 1e-9}


class Written(Message):
    """A message whose id is its template."""

    def template(self):
        return self.id


@pytest.mark.parametrize(
    ("spec", "value", "expected"),
    [
        ("count", 1234.0, "1,234"),
        ("count", 1234.5, "1,234.50"),
        ("percent", 0.12346, "12.35%"),
        ("percent1", 0.12346, "12.3%"),
        ("bounded", -0.456, "−.46"),
        ("bounded", -0.001, "−.001"),
        ("bounded", 0.999, ".999"),
        ("bounded3", 0.456, ".456"),
        ("p", 0.0009, "p < .001"),
        ("p", 0.0314, "p = .031"),
        ("p", 1, "p > .999"),
        ("test", F_TEST, "F(9, 1034.22) = 2.05, p = .064"),
        ("test", CHI_SQUARE, "χ²(6) = 88.29, p < .001"),
        ("wilks{n}", F_TEST, "Wilks' Λ = .35, F(9, 1034.22) = 2.05, p = .064, partial η² = .30"),
        ("series", [], ""),
        ("series", "a", "a"),
        ("series", "ab", "a and b"),
        ("series", "abc", "a, b, and c"),
        ("quoted", "abc", "'a', 'b', 'c'"),
        ("quoted2", "abcde", "'a', 'b' and 3 more"),
        ("list", ["a", say("plots.other")], "a, (other)"),
        ("clauses", "ab", "a; b"),
        ("sentences", ["A.", "B."], "A. B."),
        (".2f", 0.5, "0.50"),
        ("", say("plots.other"), "(other)"),
        ("", "{x} {", "{x} {"),
    ],
)
def test_formats(spec, value, expected):
    assert write(Written(f"{{x:{spec}}}", {"x": value, "n": 3})) == expected


def test_labels_go_in_by_field():
    fields = {"a": "the:C(was)[T.the]", "b": ["was", say("fields.quoted", name="the")], "c": "the"}
    message = Written("the {a:variable} was {b:series}, {c}", fields)
    entries = {"the": Entry("the"), "C(was)": Entry("was", levels=("a", "the"))}
    with speaking(Voice("en", Glossary(entries, {"the": "T", "was": "W"}))):
        assert write(message) == "the T × W: the was W and 'the', the"
    assert write(message) == "the the:C(was)[T.the] was was and 'the', the"


@pytest.mark.parametrize(
    ("text", "item", "category"),
    [
        ("g[T.x]:y]", "Group", "x]:y"),
        ("g[T.x]:y]:a:b", "Group × Ratio", "x]:y"),
        ("g[S.u]", "Group", "u"),
        ("g[T.u]:log(a.b + a)", "Group × log(a.b + Age)", "u"),
        ("I(a == 'a')", "Age == 'a'", ""),
        ("poly(a, 2)[1]", "poly(Age, 2)[1]", ""),
        ("a or so", "a or so", ""),
    ],
)
def test_a_name_is_looked_up_whole(text, item, category):
    entries = {name: Entry(name, ("a", "a.b")) for name in ("log(a.b + a)", "I(a == 'a')", "poly(a, 2)")}
    entries |= {"g": Entry("g", levels=("u", "x]:y")), "a": Entry("a"), "a:b": Entry("a:b")}
    assert Glossary(entries, {"g": "Group", "a": "Age", "a:b": "Ratio"}).name(text)[:2] == (item, category)


def test_a_field_is_never_markup():
    message = Written("<i>r</i> of {name}", {"name": "<i>x\ufdd0y"})
    assert list(runs(marked(message))) == [Run("r", is_italic=True), Run(" of <i>xy")]


def test_a_generator_outlasts_writing_and_pickling():
    message = say("plots.remarks", remarks=(letter for letter in "ab"))
    assert write(message) == write(pickle.loads(pickle.dumps(message))) == "a. b"
