"""Make awkward frames, formulas and calls from a `random.Random`."""

from dataclasses import dataclass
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

# By function, and then by variant: the left sides, the right side's columns, and the values of each option.
ANALYSES = {
    "cancorr": (*_MEASURES, {"partial": [None, None, "g"], "ridge": [0, 0, 0, 0.3, 1]}),
    "lda": (*_CLASSES, _GROUPS),
    "lda-stepwise": (*_CLASSES, {"stepwise": [True], "f_enter": [None, None, 3]}),
    "lda-shrunk": (*_CLASSES, {"shrinkage": ["auto", "auto", 0, 0.2, 1]}),
    "qda": (*_CLASSES, _GROUPS),
    "manova": (*_MEASURES, {"typ": [1, 2, 3]}),
    "quant1": (["y1"], FACTORS, {}),
    "quant2": (["g"], FACTORS[:2], _GROUPS),
    "quant3": ([""], FACTORS, {"binary": [False] * 5 + [True]}),
    "pca": (*_ONE_SIDED, {"scale": [True, False], "ncomp": [None] * 4 + _COUNTS, "ddof": [0, 1]}),
    "pca-rotated": (*_ONE_SIDED, {"scale": [True, False], "ncomp": [1, 2, 2, 3], "rotation": _ROTATIONS[1:]}),
    "factor": ([""], NUMERIC, {"nfactors": [1, 1, 2], "method": ["ml", "pa", "minres"], "rotation": _ROTATIONS}),
    "pcr": (*_MEASURES, {"ncomp": _COUNTS, "y_ncomp": [None, None, 1]}),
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
}


@dataclass(frozen=True)
class Call:
    function: str
    formula: str
    data: pd.DataFrame
    options: dict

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
    written = {name: f"`{str(names[name]).replace('`', '``')}`" if name in names else name for name in used}
    if options.get("partial"):
        options["partial"] = written[options["partial"]]
    if random.random() < 0.25:
        weights = random.choice(WEIGHTS)(len(frame), np.random.default_rng(random.getrandbits(32)))
        frame, options["weights"] = frame.assign(w=weights), "w"
    formula = f"{' + '.join(written[name] for name in left)} ~ {right_side(random, right, written)}".strip()
    return Call(analysis.partition("-")[0], formula, frame.rename(columns=names), options)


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
    return Call(analysis.partition("-")[0], formula, plain_frame(24, np.random.default_rng(0)), options)
