"""Make calls from a `random.Random`, each with its verdict.

A sound call is odd only in ways that must not matter, so it fits. A spoiled one has one flaw, which its refusal must
name. Awkward and mistyped calls pile up oddities until only the package can tell whether a fit exists.
"""

from dataclasses import dataclass, field, replace
from decimal import Decimal

import numpy as np
import pandas as pd

import mvformula as mv


def _holes(column, rng, share):
    return column.mask(rng.random(len(column)) < share)


def _spike(column, height):
    return column.where(column.index > 0, height)


# Each takes a plain column, another of its kind, and a NumPy generator.
NUMBERS = {
    "constant": lambda x, other, rng: x * 0 + 0.1,
    "zero": lambda x, other, rng: x * 0,
    "copy": lambda x, other, rng: other,
    "collinear": lambda x, other, rng: 1 - 3 * other,
    "nearly collinear": lambda x, other, rng: other + 1e-6 * x,
    "huge": lambda x, other, rng: x * 10.0 ** rng.choice([12, 30, 100, 200]),
    "tiny": lambda x, other, rng: x * 10.0 ** -rng.choice([12, 30, 100, 200]),
    "offset": lambda x, other, rng: x + 10.0 ** rng.choice([9, 15]),
    "outlier": lambda x, other, rng: _spike(x, 1e9),
    "one nonzero": lambda x, other, rng: _spike(x * 0, 1),
    "infinite": lambda x, other, rng: _spike(x, np.inf),
    "gaps": lambda x, other, rng: _holes(x, rng, rng.choice([0.1, 0.5])),
    "empty": lambda x, other, rng: x * np.nan,
    "rating": lambda x, other, rng: x.round().clip(-2, 2).astype("int8"),
    "whole": lambda x, other, rng: (x.abs() * 30).clip(0, 127).astype(rng.choice(["int8", "uint8", "uint64"])),
    "long": lambda x, other, rng: (x.clip(-4, 4) * 2e18).astype("int64"),
    "stored": lambda x, other, rng: x.astype(rng.choice(["float16", "float32", "object", "str", "Sparse[float]"])),
    "nullable": lambda x, other, rng: _holes(x, rng, 0.1).round().astype(rng.choice(["Int64", "double[pyarrow]"])),
    "boolean": lambda x, other, rng: x > 0,
    "nullable boolean": lambda x, other, rng: _holes((x > 0).astype("boolean"), rng, 0.1),
    "decimal": lambda x, other, rng: x.map(lambda value: Decimal(f"{value:.2f}")),
    "intervals": lambda x, other, rng: pd.cut(x, [-9, 0, 1, 9]),
    "dates": lambda x, other, rng: pd.Timestamp("2020-01-01") + pd.to_timedelta(x.round(), "D"),
    "complex": lambda x, other, rng: x * 1j,
}
LEVELS = {
    "constant": lambda f, other, rng: f.map(lambda _: "p"),
    "copy": lambda f, other, rng: other,
    "rare": lambda f, other, rng: _spike(f, "rare"),
    "one apart": lambda f, other, rng: _spike(f.map(lambda _: "p"), "q"),
    "distinct": lambda f, other, rng: pd.Series([f"id{row}" for row in f.index]),
    "gaps": lambda f, other, rng: _holes(f, rng, rng.choice([0.1, 0.5])),
    "empty": lambda f, other, rng: pd.Series([None] * len(f), dtype=object),
    "unused": lambda f, other, rng: f.astype(pd.CategoricalDtype(list("zrqp"), ordered=bool(rng.integers(2)))),
    "stored": lambda f, other, rng: _holes(f, rng, 0.1).astype(rng.choice(["object", "string", "category"])),
    "coded": lambda f, other, rng: f.map({"p": 1, "q": 2, "r": 3}),
    "coded categories": lambda f, other, rng: f.map({"p": 0.5, "q": -2, "r": 3}).astype("category"),
    "boolean": lambda f, other, rng: f == "p",
    "mixed": lambda f, other, rng: f.map({"p": 1, "q": "two", "r": True}),
    "markup": lambda f, other, rng: f.map({"p": "$a_{$", "q": "<b>&%\n", "r": "男性"}),
    "blank": lambda f, other, rng: f.map({"p": " ", "q": "nan", "r": "None"}),
    "headings": lambda f, other, rng: f.map({"p": "Intercept", "q": "n", "r": "Total"}),
    "dates": lambda f, other, rng: pd.to_datetime(f.map({"p": "2020", "q": "2021", "r": "2022"})).astype("category"),
    "tuples": lambda f, other, rng: f.map(lambda level: (level, 1)),
    "lists": lambda f, other, rng: f.map(lambda level: [level]),
}
UNUSABLE = {"infinite", "empty", "dates", "complex", "lists", "distinct", "mixed"}
NAMES = ["身長", "50m走", "body mass", "a.b", "a/b", "x`y", "$p_{$", "class", "C", "log", "Intercept", "n", "overall"]
NAMES += ["PC1", "index", "level_0", "predicted", "weight", "value", "f[q]", "f[T.q]", "x1:x2", "it's", "a\nb", 0, 1.5]
INDEXES = [
    lambda n: pd.Index([f"r{row}" for row in range(n)], name="x1"),
    lambda n: pd.Index([7] * n),
    lambda n: pd.RangeIndex(n)[::-1],
    lambda n: pd.Index([np.nan if row % 3 == 0 else row / 2 for row in range(n)]),
    lambda n: pd.Index([row if row % 2 else str(row) for row in range(n)]),
    lambda n: pd.date_range("2020", periods=n, tz="UTC"),
    lambda n: pd.CategoricalIndex(["ab"[row % 2] for row in range(n)]),
    lambda n: pd.MultiIndex.from_arrays([np.arange(n) // 2, np.arange(n) % 2]),
]
WEIGHTS = [
    lambda n, rng: rng.integers(1, 4, n),
    lambda n, rng: rng.integers(0, 3, n),
    lambda n, rng: rng.random(n) * 2,
    lambda n, rng: np.full(n, 1 / max(n, 1)),
    lambda n, rng: np.full(n, 0.1),
    lambda n, rng: rng.integers(1, 10**9, n),
    lambda n, rng: 10.0 ** rng.integers(-6, 7, n),
    lambda n, rng: rng.choice([1, 2, 3, np.nan], n),
    lambda n, rng: rng.integers(-1, 9, n),
]
NUMERIC, FACTORS = ["x1", "x2", "x3", "x4", "y1", "y2"], ["f", "h", "g"]

NUMERIC_TERMS = ["log({})", "sqrt(abs({}))", "exp({})", "scale({})", "center({})", "poly({}, 2)", "bs({}, df=4)"]
NUMERIC_TERMS += ["cr({}, df=3)", "I({}^2)", "I(1 / {})", "I({} > 0)", "is.na({})", "ifelse({} > 0, 1, 0)", "C({})"]
FACTOR_TERMS = ["C({})", "factor({})", "ordered({})", "C({}, Sum)", "C({}, Poly)", "C({}, Treatment('q'))"]
FACTOR_TERMS += ["I({} == 'p')", "I({} %in% c('p', 'q'))", "C({}, levels=['r', 'q', 'p'])"]
FRAGMENTS = [*"~+-*/:^()[]{},.`'\"|&!=$#\\;@ \n01（～", "**", "%in%", "()", "x1", "g", "absent", "C(", "I(", "Q("]
FRAGMENTS += ["cbind(", "poly(", "np.", "1e999", "-1", "^2", "^0", "None", "lambda", ", 0", "[0]", ".mean()", "=2"]

_GROUPS = {"priors": ["equal", "proportional", {"p": 0.5, "q": 0.25, "r": 0.25}]}
_COUNTS = [1, 2, 3, 0.8, "kaiser", "broken_stick", "parallel", "cv"]
_ROTATIONS = [None, "varimax", "promax", "oblimin", "quartimax"]
_METRICS = ["euclidean", "cityblock", "chebyshev", "cosine", "correlation", "jaccard", "hamming", "braycurtis"]
_METRICS += ["canberra", "mahalanobis", "gower"]
_TREE = (["y1", "g"], NUMERIC[:4] + FACTORS[:2])
_MEASURES = (["y1", "y1 + y2", "y1 + y2"], NUMERIC[:4] + FACTORS[:2])
_CLASSES = (["g"], NUMERIC[:4] + FACTORS[:2])
_ONE_SIDED = ([""], NUMERIC + FACTORS[:1])
_WIDTHS = {"factor": (3, 7), "distance-haversine": (2, 2), "qda": (1, 3), "pca-rotated": (2, 7)}
_WIDTHS |= {"ca": (1, 1), "reliability": (2, 7)}

# By function, and then by variant: the left sides, the right side's columns, and the values of each option.
ANALYSES = {
    "cancorr": (*_MEASURES, {"partial": [None, None, "g"], "ridge": [0, 0, 0, 0.3, 1]}),
    "lda": (*_CLASSES, _GROUPS),
    "lda-stepwise": (*_CLASSES, {"stepwise": [True], "f_enter": [None, None, 3]}),
    "lda-shrunk": (*_CLASSES, {"shrinkage": ["auto", "auto", 0, 0.2, 1]}),
    "qda": (*_CLASSES, _GROUPS),
    "manova": (*_MEASURES, {"typ": [1, 2, 3]}),
    "repeated": (["y1 + y2", "y1 + y2 + x4"], NUMERIC[:3] + FACTORS[:2], {"typ": [1, 2, 3]}),
    "quant1": (["y1"], FACTORS, {}),
    "quant2": (["g"], FACTORS[:2], _GROUPS),
    "quant3": ([""], FACTORS, {"binary": [False] * 5 + [True]}),
    "pca": (*_ONE_SIDED, {"scale": [True, False], "ncomp": [None] * 4 + _COUNTS, "ddof": [0, 1]}),
    "pca-rotated": (*_ONE_SIDED, {"scale": [True, False], "ncomp": [1, 2, 2, 3], "rotation": _ROTATIONS[1:]}),
    "factor": ([""], NUMERIC, {"nfactors": [1, 1, 2], "method": ["ml", "pa", "minres"], "rotation": _ROTATIONS}),
    "pcr": (*_MEASURES, {"ncomp": _COUNTS, "y_ncomp": [None, None, 1]}),
    "permanova": (*_MEASURES, {"typ": [1, 2, 3], "metric": ["euclidean", "cityblock", "gower"], "n": [19]}),
    "rda": (*_MEASURES, {"partial": [None, None, "g"], "scale": [False, True], "n": [19]}),
    "tree-ftest": (
        ["y1"],
        _TREE[1],
        {"test": ["welch", "student"], "thin": ["merge", "exclude"], "reuse": ["never", "branch", "always"]},
    ),
    "tree-cart": (*_TREE, {"method": ["cart"], "min_split": [None, 4], "min_leaf": [None, 1], "cp": [None, 0]}),
    "tree-chaid": (*_TREE, {"method": ["chaid"], "min_split": [4], "min_leaf": [1, 2], "alpha_split": [None, 0.9]}),
    "distance": (*_ONE_SIDED, {"metric": _METRICS, "standardize": [False, False, True]}),
    "distance-haversine": ([""], NUMERIC[:2], {"metric": ["haversine"]}),
    "mds-classical": (
        *_ONE_SIDED,
        {"method": ["classical"], "metric": _METRICS, "ndim": [1, 2, 3], "add": [None, None, "cailliez", "lingoes"]},
    ),
    "mds-metric": (*_ONE_SIDED, {"metric": _METRICS, "level": ["ratio", "interval"], "n_starts": [1, 2]}),
    "mds-nonmetric": (
        *_ONE_SIDED,
        {"method": ["nonmetric"], "metric": _METRICS, "ties": ["primary", "secondary"], "n_starts": [1]},
    ),
    "cluster-tree": (
        *_ONE_SIDED,
        {"method": ["ward", "average", "complete", "single"], "metric": _METRICS, "k": [None, 2, 3], "max_k": [4]},
    ),
    "cluster-kmeans": (*_ONE_SIDED, {"method": ["kmeans"], "k": [None, 2, 3], "max_k": [4], "n_starts": [1, 5]}),
    "mantel": (*_MEASURES, {"method": ["pearson", "spearman"], "standardize": [False, True], "n": [19]}),
    "ca": (["g"], FACTORS[:2], {}),
    "reliability": ([""], NUMERIC, {"cor": ["pearson", "pearson", "spearman"]}),
}


FITS, UNKNOWN = object(), object()


@dataclass(frozen=True)
class Call:
    """`verdict` is FITS, UNKNOWN or the words of the fit's refusal; `refusals` has those of later steps, by name."""

    function: str
    formula: str
    data: pd.DataFrame
    options: dict
    verdict: object
    refusals: dict = field(default_factory=dict)

    def fit(self):
        return getattr(mv, self.function)(self.formula, self.data, **self.options)

    def __str__(self):
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"mv.{self.function}({self.formula!r}, data{options})\n{self.data.to_string()}\n{self.data.dtypes}"


def plain_frame(n, rng):
    """Return correlated numbers, and factors of two or three levels that go with them."""
    common = rng.normal(size=(n, 1))
    frame = pd.DataFrame(common + rng.normal(size=(n, len(NUMERIC))), columns=NUMERIC)
    for name in FACTORS:
        rank = (common[:, 0] + rng.normal(size=n)).argsort().argsort()
        frame[name] = np.array(list("pqr"))[rank * rng.integers(2, 4) // max(n, 1)]
    return frame


def awkward_frame(random, used):
    """Return a frame with up to three oddities in the columns in use, and perhaps odd rows or an odd index."""
    rng = np.random.default_rng(random.getrandbits(32))
    plain = plain_frame(random.choice([0, 1, 2, *[3, 4, 5, 6, 8, 9, 12, 16, 20, 24, 30, 40] * 4]), rng)
    if random.random() < 0.25:  # Ties, and correlations of exactly 0 or 1.
        plain[NUMERIC] = rng.integers(random.choice([2, 3]), size=(len(plain), len(NUMERIC))).astype(float)
    frame = plain.copy()
    for name in random.choices(used, k=random.choice([0, 1, 1, 2, 3]) if len(plain) else 0):
        kinds, kin = (NUMBERS, NUMERIC) if name in NUMERIC else (LEVELS, FACTORS)
        other = random.choice([each for each in used if each in kin and each != name] or kin)
        [kind] = random.choices(list(kinds), [1 if kind in UNUSABLE else 6 for kind in kinds])
        frame[name] = kinds[kind](plain[name], plain[other], rng)
    if random.random() < 0.05:
        frame["x1"] = frame["y1"] = plain[random.choice(FACTORS)].map({"p": 0.1, "q": 0.2, "r": 0.7})
    if random.random() < 0.1:
        frame = frame.iloc[np.arange(len(frame)) % random.randint(1, 6)].reset_index(drop=True)
    if random.random() < 0.25:
        frame.index = random.choice(INDEXES)(len(frame))
    return frame


def quoted(name):
    return f"`{str(name).replace('`', '``')}`"


def right_side(random, columns, written):
    """Join the columns, now and then inside a function or an interaction."""
    text = ""
    for name in columns:
        forms = NUMERIC_TERMS if name in NUMERIC else FACTOR_TERMS
        term = (random.choice(forms) if random.random() < 0.06 else "{}").format(written[name])
        text += (random.choice([" + "] * 40 + [" * ", ":", " / "]) if text else "") + term
    return random.choice(["{}"] * 30 + ["{} - 1", "0 + {}", "({})^2", "."]).format(text)


def awkward_call(random, analysis):
    """Return a call with a well-formed formula."""
    lefts, pool, choices = ANALYSES[analysis]
    left = random.choice(lefts).split()[::2]
    right = random.sample(pool, min(random.randint(*_WIDTHS.get(analysis, (1, 5))), len(pool)))
    options = {name: random.choice(values) for name, values in choices.items()}
    used = left + right + [name for name in [options.get("partial")] if name and name not in right]
    frame = awkward_frame(random, used)[used]
    names = dict(zip(left + right, random.sample(NAMES, len(used)), strict=False)) if random.random() < 0.2 else {}
    written = {name: quoted(names[name]) if name in names else name for name in used}
    if options.get("partial"):
        options["partial"] = written[options["partial"]]
    if random.random() < 0.25:
        weights = random.choice(WEIGHTS)(len(frame), np.random.default_rng(random.getrandbits(32)))
        frame, options["weights"] = frame.assign(w=weights), "w"
    formula = f"{' + '.join(written[name] for name in left)} ~ {right_side(random, right, written)}".strip()
    return Call(analysis.partition("-")[0], formula, frame.rename(columns=names), options, UNKNOWN)


def mistyped_call(random, analysis):
    """Return a call on plain data, with a formula that has lost, gained or swapped a few characters."""
    lefts, pool, choices = ANALYSES[analysis]
    terms = [random.choice(["{}", *(NUMERIC_TERMS if name in NUMERIC else FACTOR_TERMS)]).format(name) for name in pool]
    formula = f"{random.choice(lefts)} ~ {' + '.join(random.sample(terms, 2))}"
    for _ in range(random.choice([1, 1, 2, 3])):
        start = random.randint(0, len(formula))
        stop = start + random.choice([0, 0, 1, 2, 5])
        formula = formula[:start] + random.choice([""] * 10 + FRAGMENTS) + formula[stop:]
    options = {name: values[0] for name, values in choices.items()}
    return Call(analysis.partition("-")[0], formula, plain_frame(24, np.random.default_rng(0)), options, UNKNOWN)


# Oddities that leave a column as informative as it was.
HARMLESS_NUMBERS = ["whole", "stored", "nullable", "decimal", "rating"]
HARMLESS_LEVELS = ["unused", "stored", "coded categories", "markup", "headings", "dates", "tuples"]
_AMOUNTS = {"jaccard", "braycurtis"}
_CATEGORIES_ONLY = {"quant1", "quant2", "quant3", "ca"}
_NUMBERS_ONLY = {"pca", "factor", "distance", "mds", "cluster", "reliability"}


def clean_call(random, analysis, rows=60):
    """Return a call that has enough rows, columns and signal for any of its options, and the columns of each side."""
    lefts, pool, choices = ANALYSES[analysis]
    function, rng = analysis.partition("-")[0], np.random.default_rng(random.getrandbits(32))
    options = {name: random.choice(values) for name, values in choices.items()}
    frame = plain_frame(rows, rng)
    # Three levels each, crossed, so that no cell is empty; the groups differ enough for a predictor to be selected.
    for name, period in zip(FACTORS, (1, 3, 9), strict=True):
        frame[name] = np.array(list("pqr"))[np.arange(rows) // period % 3]
    frame[NUMERIC] = frame[NUMERIC].add(frame["g"].map({"p": -1.5, "q": 0, "r": 1.5}), axis=0)
    numbers = [name for name in pool if name in NUMERIC]
    factors = [] if function in _NUMBERS_ONLY else [name for name in pool if name in FACTORS]
    right = numbers if function == "factor" else numbers[: random.randint(4, 6)]
    right = right + random.sample(factors, random.randint(0 if right else 2, len(factors)))
    if function == "ca":  # Crossed factors are exactly independent, and leave nothing to map.
        right = right[:1]
        frame.loc[:15, right[0]] = frame["g"]
    if options.get("metric") in _AMOUNTS:
        frame[NUMERIC] = frame[NUMERIC].abs().round() + np.eye(len(NUMERIC))[np.arange(rows) % 4]
    if options.get("metric") in _AMOUNTS | {"canberra", "gower", "hamming", "haversine"}:
        options.pop("standardize", None)
    left = random.choice(lefts).split()[::2]
    if len(left) < 2:
        options.pop("y_ncomp", None)
    formula = f"{' + '.join(left)} ~ {' + '.join(right)}".strip()
    if options.pop("binary", False):
        frame[right], options["binary"] = (frame[right] == "p").astype(int), True
    return Call(function, formula, frame, options, FITS), left, right


def sound_call(random, analysis):
    """Return a call with odd storage, labels, names, index or weights, none of which may stop the fit."""
    call, left, right = clean_call(random, analysis, 24 if analysis.startswith("mds") else 60)
    frame, options, rng = call.data.copy(), dict(call.options), np.random.default_rng(random.getrandbits(32))
    if "metric" not in options and "binary" not in options:
        for name in random.sample(right, min(len(right), 2)):
            kinds, harmless = (NUMBERS, HARMLESS_NUMBERS) if name in NUMERIC else (LEVELS, HARMLESS_LEVELS)
            frame[name] = kinds[random.choice(harmless)](frame[name], None, rng)
    if random.random() < 0.5:
        frame.index = random.choice(INDEXES)(len(frame))
    if random.random() < 0.3:
        frame["w"], options["weights"] = rng.integers(1, 4, len(frame)), "w"
    names = dict(zip(left + right, random.sample(NAMES, len(NAMES)), strict=False)) if random.random() < 0.5 else {}
    sides = (" + ".join(quoted(names.get(name, name)) for name in side) for side in (left, right))
    return replace(call, formula=" ~ ".join(sides).strip(), data=frame.rename(columns=names), options=options)


def _with_column(kind, *words):
    def spoil(call, name):
        column = (LEVELS if kind == "lists" else NUMBERS)[kind](call.data["x1"].rename(name), None, None)
        return replace(call, data=call.data.assign(**{name: column}), verdict=[name, *words])

    return spoil


def _with_weights(value, *words):
    def spoil(call, name):
        data = call.data.assign(w=_spike(pd.Series(1.0, call.data.index), value))
        return replace(call, data=data, options=call.options | {"weights": "w"}, verdict=["'w'", *words])

    return spoil


def _with_formula(ending, *words):
    return lambda call, name: replace(call, formula=call.formula + ending, verdict=list(words))


# Each spoils a clean call, given one of its predictors.
FLAWS = {
    "infinite cell": _with_column("infinite", "infinite"),
    "complex column": _with_column("complex", "complex"),
    "dates": _with_column("dates", "dates"),
    "lists": _with_column("lists", "lists"),
    "empty column": _with_column("empty"),
    "negative weight": _with_weights(-1, "negative"),
    "infinite weight": _with_weights(np.inf, "infinite"),
    "absent column": _with_formula(" + absent", "absent"),
    "unknown function": _with_formula(" + lgo(x1)", "lgo"),
    "open bracket": _with_formula(" + (x1", "("),
    "second tilde": _with_formula(" ~ x1", "~"),
    "no rows": lambda call, name: replace(call, data=call.data.iloc[:0], verdict=["no rows"]),
}


def spoiled_call(random, analysis, flaw):
    """Return a call with one flaw, and the words that name it."""
    call, _, right = clean_call(random, analysis)
    name = random.choice(right)
    spoiled = FLAWS[flaw](call, name)
    if call.function in _CATEGORIES_ONLY and flaw in ("dates", "complex column"):  # Any value is a category.
        return replace(spoiled, verdict=FITS if flaw == "dates" else [name, "an ID"])
    if flaw == "empty column" and (call.function == "tree" or call.options.get("metric") == "gower"):
        return replace(spoiled, verdict=FITS)  # These use incomplete rows.
    return spoiled
