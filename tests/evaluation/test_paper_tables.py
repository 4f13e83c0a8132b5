"""The paper's two tables, each from one training command and one evaluation."""

import re

import pytest

from reanalogy.scoring import Results

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures", "short_samples")]

TINY = ("trainer.max_steps=1", "trainer.micro_batch_tokens=1024", "trainer.patience=null")


def latex_rows(folder):
    """The rows of the Fact Score's table, with N for a number and its interval."""
    lines = (folder / "tables/fact_score.tex").read_text().splitlines()
    rows = (line.removesuffix(r" \\").split(" & ") for line in lines if "&" in line)
    return [[re.sub(r"^\$.*", "N", cell) for cell in row] for row in rows]


@pytest.fixture(scope="module")
def table2(lab, tmp_path_factory):
    return lab.train(tmp_path_factory.mktemp("table2"), "-m", "experiment=table2", *TINY)


def test_table_2_has_two_full_rows_for_each_top_k(lab, table2, tmp_path):
    lab.evaluate(tmp_path, f"checkpoint={table2}", "n_rules=2")
    header, *rows = latex_rows(tmp_path)
    assert header == ["top-k", "model", "method", "2 facts", "5 facts", "8 facts", "12 facts"]
    assert rows[:10] == [
        [*labels, *"NNNN"]
        for top_k in ("2", "6", "10", "14", "18")
        for labels in ([top_k, "gpt", "direct"], ["", "regpt", "iil"])
    ]
    assert {row[1] for row in rows[10:]} == {"baseline"}
    results = Results.load(tmp_path)
    for row in (row for row in results.rows if row["top_k"]):
        assert row["data.n_facts"] == f"[{row['n_facts']},{row['n_facts']}]"
    assert len([row for row in results.differences if row["metric"] == "fact_score"]) == 5 * 4


def test_fact_counts_that_the_user_gives_are_run_on_every_model(lab, table2, tmp_path, refused):
    given = (f"checkpoint={table2}", "n_rules=1", "top_k=2")
    lab.evaluate(tmp_path, *given, "n_facts=[2,5,8,12]")
    assert "already holds" in refused(lab.evaluate, tmp_path, *given)
    rows = [row for row in latex_rows(tmp_path) if row[2] == "direct"]
    assert [row[3:] for row in rows] == [[*"NNNN"]] * 8
    assert rows[0][1] == r"gpt n\_facts={[}2,2{]}"


def test_table_1_scores_each_run_on_each_corpus(lab, patterns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(patterns[:150]))
    (tmp_path / "b.txt").write_text("\n".join(patterns[150:]))
    lab.train("runs", "-m", "experiment=paper_regpt", "data.path=a.txt,b.txt", *TINY)
    out = lab.evaluate(tmp_path / "out", "checkpoint=runs", "n_rules=2", "top_k=2")
    header, *rows = latex_rows(out)
    assert [heading.split(", ")[0] for heading in header[3:]] == ["5 facts"] * 2
    assert rows[:2] == [
        ["2", "regpt path=a.txt", "iil", *"NN"],
        ["", "regpt path=b.txt", "iil", *"NN"],
    ]
    rules = Results.load(out).frame().groupby("corpus")["rule"].agg(set)
    assert sorted(own <= set(patterns[:150]) for own in rules) == [False, True]
