"""The examples for LLM trainers and the notebook, shortened."""

import ast
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.hub
def test_fine_tuning_and_then_grpo(lab, tmp_path):
    def run(script, *arguments):
        given = [EXAMPLES / script, "--corpus=local", *arguments]
        return lab.finish(lab.start(*given, cwd=tmp_path))

    assert "'train_loss'" in run("finetune.py", "--steps=1", "--out=sft")
    output = run("grpo.py", "--steps=1", "--group-size=2", "--model=sft", "--out=grpo")
    logged = ast.literal_eval(re.search(r"\{'loss'.*\}", output)[0])
    assert 0 <= float(logged["rewards/reward/mean"]) <= 1
    assert (tmp_path / "grpo/model.safetensors").is_file()


def test_the_notebook(tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    assert notebook.cells[1].source.startswith("STEPS = ")
    notebook.cells[1].source = "STEPS, N_RULES = 40, 4"
    NotebookClient(notebook, timeout=240, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("image/png" in output.get("data", {}) for output in notebook.cells[-1].outputs)
