"""The notebooks are committed with clean outputs, and still run."""

import json
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def displays(notebook):
    """The formats of the tables and pictures that each cell shows."""
    return [[sorted(output.data) for output in cell.outputs if "data" in output] for cell in code_cells(notebook)]


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    """The name of a kernel on this interpreter, since an installed `python3` may belong to another."""
    folder = tmp_path / "kernels" / "current"
    folder.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": command, "display_name": folder.name, "language": "python"}
    (folder / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    return folder.name


def test_notebooks_are_found():
    assert NOTEBOOKS


@each_notebook
def test_committed_outputs_are_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert path.stat().st_size < 400_000
    for count, cell in enumerate(code_cells(notebook), start=1):
        assert cell.execution_count == count, "run the notebook from top to bottom before committing it"
        assert "execution" not in cell.metadata
        for output in cell.outputs:
            assert output.output_type != "error"
            assert output.get("name") != "stderr"
    shown = {kind for cell in displays(notebook) for output in cell for kind in output}
    assert {"text/html", "image/png"} <= shown


@each_notebook
def test_notebook_runs(path, kernel, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    notebook = nbformat.read(path, as_version=4)
    committed = displays(notebook)
    NotebookClient(notebook, kernel_name=kernel, timeout=300).execute(cwd=str(folder))
    assert displays(notebook) == committed
    assert not list(folder.iterdir())


def test_every_plot_shows_in_a_notebook_that_never_set_up_matplotlib(kernel, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = ["import mvformula as mv; res = mv.lda('species ~ .', mv.datasets.load('iris'))", *["res.plot();"] * 2]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name=kernel, timeout=300).execute()
    assert displays(notebook)[1:] == [[["image/png", "text/plain"]]] * 2
