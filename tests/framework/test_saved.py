"""Files that a released version wrote must open, whole, in every later one.

`python -m tests.framework.test_saved` adds a file, with its numbers, for each fit below that has none. Files that are
there are never rewritten.
"""

import json
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mvformula as mv
from mvformula.framework.files import FORMAT
from mvformula.framework.findings import finding
from mvformula.framework.model import ANALYSES as MODELS
from mvformula.records import NAMES, RECORDS
from tests.contract.analyses import ANALYSES, people
from tests.support import assert_close, load

FOLDER = Path(__file__).parent / "saved"
TRANSFORMS = (
    "y1 + y2 ~ poly(x1, 2) + scale(x2) + bs(x3, df=4) + cr(I(x1 * x2), df=3, constraints='center')"
    " + C(region, Treatment('north')) + C(group, Sum) + pd.cut(x2, [-np.inf, 0, np.inf]) + np.log1p(abs(x1))"
)


def graded():
    return people().assign(region=lambda frame: pd.Categorical(frame.region, ["west", "none", "north", "east"], True))


def holed():
    return people().assign(x1=lambda frame: frame.x1.mask(np.arange(len(frame)) % 5 == 0))


def fits():
    """Yield a name, a way to fit, and the rows to apply the fit to."""
    for name, analysis in ANALYSES.items():
        if name != "documented":
            yield name, analysis.fit, None if analysis.model is mv.MDS or analysis.of_pairs else analysis.data()
    numbers = people()[["x1", "x2", "x3", "y1", "y2"]]
    yield "transforms", lambda: mv.manova(TRANSFORMS, people()), people()
    yield "matrix", lambda: mv.pca("~ .", mv.from_cov(numbers.cov(), 72, means=numbers.mean())), people()
    yield "ordered", lambda: mv.pca("~ x1 + x2 + region", graded(), supplementary="y1 + group"), graded()
    yield "weights", lambda: mv.manova("y1 ~ region / group + x1", people(), weights=np.arange(72) % 3 + 1), people()
    for name in ("lda-stepwise", "manova", "pcr", "factor", "tree-chaid-classes"):
        data = ANALYSES[name].data().assign(w=0.4 + np.arange(72) % 7 / 5)
        yield f"sampled-{name}", partial(ANALYSES[name].fit, data, weights="w"), data
    long = people().reset_index().melt(["index", "region", "pair", "x1"], ["x2", "y1", "y2"], "time", "y")
    yield "repeated-long", lambda: mv.repeated("y ~ region * x1 + pair", long, subject="index", typ=3), long
    yield "gaps-em", lambda: mv.pca("~ x1 + x2 + x3 + y1", holed(), missing="em"), holed()
    mixed = "~ x1 + x2 + region + I(x3 > 0)"
    ordinal = graded().assign(x1=holed().x1)
    yield "gaps-polychoric", lambda: mv.factor(mixed, ordinal, 1, cor="polychoric", missing="pairwise"), ordinal
    yield "gaps-corr", lambda: mv.corr("~ x1 + x2 + x3 + y1", holed(), missing="em"), holed()
    yield "ticks", lambda: mv.quant3("~ .", (numbers > 0) * 1, binary=True), (numbers > 0) * 1
    yield "surrogates", lambda: mv.tree("group ~ x1 + x2 + y1 + region", holed()), holed()
    halves = people().assign(high=lambda frame: frame.y1 > frame.y1.median(), w=0.4 + np.arange(72) % 7 / 5)
    for name, analysis in {"lda": mv.lda, "tree": mv.tree}.items():
        yield f"two-groups-{name}", partial(analysis, "C(high) ~ x1 + x2", halves, weights="w"), halves
    yield "pruned", lambda: ANALYSES["tree-chaid-classes"].fit(prune="min"), people()
    apart = {"d": mv.distance("~ y1 + y2", people(), metric="cityblock")}
    yield "permanova-distances", lambda: mv.permanova("d ~ region + x1", people(), n=99, eval_env=apart), None
    yield "distances", lambda: mv.mds(mv.as_distance(load("eurodist")), method="classical"), None
    yield "absolute", lambda: mv.mds(mv.as_distance(load("eurodist")), level="absolute", n_starts=1), None


def numbers_of(res, new):
    """Collect every table, and the results for some new rows."""
    tables = res.tables | {"(tests)": res.tests, "(glance)": res.glance(), "(tidy)": res.tidy().head(40)}
    if new is not None:
        tables["(new)"] = res.augment(new.head(6)).drop(columns=new.columns)
    numeric = {name: table.select_dtypes(["number", "bool"]).astype(float) for name, table in tables.items()}
    return {
        name: table.astype(object).where(table.notna(), None).to_numpy().tolist() for name, table in numeric.items()
    }


NEW_ROWS = {name: new for name, _, new in fits()}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/*.mvf")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_opens_with_its_numbers(path):
    res, expected = mv.load(path), json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    found = numbers_of(res, NEW_ROWS[path.stem])
    assert expected.keys() <= found.keys()
    for name, values in expected.items():
        assert_close(found[name], values, rtol=1e-8, atol=1e-10)
    assert res.summary().as_text()
    assert res.report()
    if path.stem == "transforms":
        assert_close(res.update(". ~ .", data=people()).params, res.params)


def test_every_kind_of_fit_has_a_file_in_the_current_format():
    assert {path.stem for path in (FOLDER / f"format-{FORMAT}").glob("*.mvf")} == NEW_ROWS.keys()


def schema():
    """Name all that a file may hold."""
    records = {name: [each.name for each in fields(kind)] for name, kind in RECORDS.items() if "." not in name}
    results = {name: model.results for name, model in MODELS.items() if name != "nearest"}
    findings = {
        name: [each for each in dir(kind) if isinstance(getattr(kind, each), finding)] for name, kind in results.items()
    }
    options = {name: list(MODELS[name].defaults()) for name in results}
    return {"records": dict(sorted(records.items())), "findings": findings, "options": options}


def test_no_name_of_the_format_is_lost():
    now = schema()
    for part, entries in json.loads((FOLDER / f"format-{FORMAT}" / "schema.json").read_text(encoding="utf-8")).items():
        assert [name for name, known in entries.items() if not set(known) <= set(now[part].get(name, [None]))] == []


def test_no_two_records_share_a_name():
    ours = [name for name in NAMES.values() if "." not in name]
    assert len(set(ours)) == len(ours)


if __name__ == "__main__":
    (folder := FOLDER / f"format-{FORMAT}").mkdir(parents=True, exist_ok=True)
    if not (path := folder / "schema.json").exists():
        path.write_text(json.dumps(schema(), indent=1) + "\n", encoding="utf-8")
    for name, fit, new in fits():
        if not (path := folder / f"{name}.mvf").exists():
            (res := fit()).save(path)
            kept = {name: values for name, values in numbers_of(res, new).items() if name != "casewise"}
            path.with_suffix(".json").write_text(json.dumps(kept) + "\n", encoding="utf-8")
