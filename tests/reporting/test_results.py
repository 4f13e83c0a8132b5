"""Results can be recounted from their files, and hostile text stays text in all of them."""

import csv
import json
import math
import random
import re
from collections import defaultdict
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from reanalogy.errors import UserError
from reanalogy.reporting.result_files import spreadsheet_safe
from reanalogy.scoring import METHODS, METRICS, Grid, Results, Sample, sweep

GRID = Grid(METHODS, top_k=(2, 6), n_facts=(2, 5))
HOSTILE = "=1+1<script>alert(1)</script>\x1b[2J\u202e$^$"


def sample(model, method, rule, hit, novel=None, top_k=2):
    scores = {"fact_score": hit, "novel_fact_score": hit if novel is None else novel}
    scores["timed_out"] = 0
    return Sample(model, method, top_k, 5, str(rule), "python", (), ("a",), "b", None, scores)


@pytest.fixture(scope="module")
def samples(learner, episodes):
    hostile = learner(lambda facts, rng: (HOSTILE + "\ud800", HOSTILE), name=HOSTILE)
    learners = [learner(name="regpt"), learner(name="gpt", dialect=None), hostile, None]
    return [s for one in learners for s in sweep(one, episodes, GRID, batch_size=16)]


@pytest.fixture(scope="module")
def folder(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    Results(samples).write(folder, {"corpus": "tiny", "checkpoints": HOSTILE})
    return folder


def read_rows(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_lines(folder):
    return [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]


def test_results_can_be_recounted_from_samples_with_re(folder):
    cells = defaultdict(list)
    for line in read_lines(folder):
        keys = (line["model"], line["method"], line["top_k"], line["n_facts"])
        cells[tuple(spreadsheet_safe(str(key)) for key in keys)].append(line)
    rows = read_rows(folder)
    assert len(rows) == len(cells) == (4 + 1 + 4) * 4 + 4 * 2
    for row in rows:
        lines = cells[row["model"], row["method"], row["top_k"], row["n_facts"]]
        written = [line for line in lines if line["fact"] is not None]
        true = [line for line in written if re.fullmatch(line["rule"], line["fact"])]
        novel = [line for line in true if line["fact"] not in line["facts"]]
        started = [line for line in written if re.match(line["rule"], line["fact"])]
        assert int(row["n_rules"]) == len(lines) == 8
        assert float(row["fact_score"]) == len(true) / 8
        assert float(row["novel_fact_score"]) == len(novel) / 8
        assert float(row["fact_score_prefix"]) == len(started) / 8
        assert [line for line in lines if line["verdict"] == "novel"] == novel


def test_files_say_what_they_are(folder):
    assert (folder / "figures/by_n_facts.pdf").read_bytes().startswith(b"%PDF")
    assert (folder / "tables/fact_score.tex").read_text().startswith(r"\begin{tabular}")
    assert read_lines(folder)[0]["format_version"] == 1
    copy = next(row for row in read_rows(folder) if row["method"] == "copy")
    assert (copy["format_version"], copy["corpus"], copy["top_k"]) == ("1", "tiny", "0")
    assert (copy["fact_score"], copy["novel_fact_score"], copy["rule_score"]) == ("1.0", "0.0", "")
    assert all(f"{metric}{end}" in copy for metric in METRICS for end in ("", "_low", "_high"))


def test_the_order_of_samples_does_not_matter(samples):
    first, second = Results(samples), Results(random.Random(0).sample(samples, len(samples)))
    assert (first.rows, first.differences) == (second.rows, second.differences)


def test_differences_are_paired_on_the_rules_that_both_have():
    # Apart, 0.50 and 0.56 on 100 rules can't be told from each other; rule by rule they can.
    samples = [sample("gpt", "direct", rule, rule < 50) for rule in range(120)]
    samples += [sample("regpt", "iil", rule, rule < 56) for rule in range(100)]
    row = Results(samples).differences[0]
    assert list(row.values())[:8] == ["regpt", "iil", "gpt", "direct", 2, 5, 100, "fact_score"]
    assert row["difference"] == pytest.approx(0.06)
    assert 0 < row["low"] < 0.06 < row["high"] < 0.13


def test_the_table_has_the_papers_shape():
    samples = [sample("baseline", "copy", rule, 1, novel=0, top_k=0) for rule in range(2)]
    for top_k in (10, 2):
        samples += [sample("regpt", "iil", rule, 1, novel=rule, top_k=top_k) for rule in range(2)]
        samples += [sample("gpt", "direct", rule, rule, top_k=top_k) for rule in range(2)]
    assert Results(samples).table().splitlines()[:8] == [
        "fact_score / novel_fact_score",
        "top-k  model     method  5 facts",
        "-----  --------  ------  -----------",
        "2      gpt       direct  0.50 / 0.50",
        "       regpt     iil     1.00 / 0.50",
        "10     gpt       direct  0.50 / 0.50",
        "       regpt     iil     1.00 / 0.50",
        "-      baseline  copy    1.00 / 0.00",
    ]


def test_hostile_text_stays_text_in_the_terminal_and_in_spreadsheets(samples, folder):
    files = [*folder.glob("*.*"), *folder.glob("tables/*")]
    for text in (Results(samples).table(), *(path.read_text("utf-8") for path in files)):
        assert text.replace("\n", "").isprintable()
    cells = [cell for row in read_rows(folder) for cell in row.values()]
    assert any(cell.startswith("'=1+1") for cell in cells)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
    assert HOSTILE in {line["inferred_rule"] for line in read_lines(folder)}


def test_hostile_text_stays_text_in_latex_and_markdown(tmp_path, no_figures):
    name = r"[*]\input{x} 50% a_b & $c$ #1 ~^ <i>|`é`"
    results = Results([sample(name, "direct", rule, rule) for rule in range(2)])
    results.write(tmp_path, {})
    assert (tmp_path / "tables/fact_score.tex").read_text().splitlines()[4] == (
        r"2 & {[}{*}{]}\textbackslash{}input\{x\} 50\% a\_b \& \$c\$ \#1 \textasciitilde{}"
        r"\textasciicircum{} \textless{}i\textgreater{}\textbar{}\texttt{\char18}\textbackslash{}"
        r"xe9\texttt{\char18} & direct & $0.50$ {\scriptsize [$0.09$, $0.91$]} \\"
    )
    assert (tmp_path / "tables/fact_score.md").read_text("utf-8").splitlines()[2] == (
        r"| 2 | \[\*\]\\input{x} 50% a_b \& \$c\$ #1 \~^ \<i\>\|\`é\` | direct "
        "| 0.50 (0.09 to 0.91) |"
    )


def test_results_load_from_their_folder(samples, folder):
    loaded, made = Results.load(folder), Results(samples)
    assert (loaded.rows, loaded.differences) == (made.rows, made.differences)


def test_the_samples_are_on_disk_before_any_plot_is_drawn(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(Results, "figures", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Results(samples).write(tmp_path, {})
    assert Results.load(tmp_path).rows == Results(samples).rows


def test_the_results_come_as_data_frames(samples, folder):
    results, keys = Results(samples), ["model", "method", "top_k", "n_facts"]
    frame, lines = results.frame(), read_lines(folder)
    assert list(frame["fact"]) == [line["fact"] for line in lines]
    assert list(frame["rule_score"].dropna()) == [
        x["rule_score"] for x in lines if "rule_score" in x
    ]
    means = frame.groupby(keys, sort=False)["fact_score"].mean()
    assert means.to_dict() == results.frame("results").set_index(keys)["fact_score"].to_dict()
    assert len(results.frame("summary")) == len(results.summary)
    assert list(results.frame("differences")) == list(results.differences[0])


def test_a_score_that_was_added_in_python_is_kept(tmp_path, no_figures):
    samples = [sample(model, "direct", rule, 1) for model in "ab" for rule in range(3)]
    for each, value in zip(samples, [np.float32(1), 3, None, 4, 8, math.nan], strict=True):
        each.scores["size"] = value
    Results(samples).write(tmp_path)
    results = Results.load(tmp_path)
    assert [row["size"] for row in results.rows] == [2, 6]
    assert (results.differences[-1]["metric"], results.differences[-1]["difference"]) == ("size", 4)
    assert "size" in results.table()
    samples[0].scores["rule"] = 1
    with pytest.raises(UserError, match="name is taken"):
        Results(samples)


def test_rules_that_differ_only_after_a_null_character_are_two_rules():
    (row,) = Results([sample("a", "direct", f"\0{hit}", hit) for hit in (0, 1)]).rows
    assert (row["n_rules"], row["fact_score"]) == (2, 0.5)


def test_pass_at_k_is_the_chance_that_any_of_k_outputs_is_right():
    hits = {"a": [1, 0, 0, 0], "b": [0, 0, 0, 0]}
    (row,) = Results(
        replace(sample("gpt", "direct", rule, hit), attempt=attempt)
        for rule in hits
        for attempt, hit in enumerate(hits[rule])
    ).rows
    found = [row[key] for key in ("n_rules", "fact_score", "pass@1", "pass@2", "pass@4")]
    assert found == [2, 0.125, 0.125, 0.25, 0.5]


def test_the_report_is_self_contained_and_shows_markup_as_text(folder):
    tags, texts = [], []
    page = HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((folder / "report.html").read_text("utf-8"))
    assert not {"link", "iframe"} & {tag for tag, _ in tags}
    assert [found.get("id") for tag, found in tags if tag == "script"] == ["packed", None]
    assert {found["src"][:14] for _, found in tags if "src" in found} == {"data:image/svg"}
    assert all(found["href"].startswith("#") for _, found in tags if "href" in found)
    assert "Differences between models" in texts
    assert any(text.startswith("=1+1<script>alert(1)</script>") for text in texts)


def test_one_rule_and_no_model_still_make_a_report(episodes, tmp_path):
    results = Results(sweep(None, episodes[:1], Grid(("direct",), (1,), (1,)), batch_size=1))
    results.write(tmp_path / "new", {})
    assert "template" in (tmp_path / "new" / "report.html").read_text("utf-8")
    assert results.differences == []
    assert not {"by_n_facts", "by_top_k", "by_rule_length"} & results.figures().keys()


def test_no_samples_or_two_models_of_one_name_are_refused():
    with pytest.raises(UserError, match="nothing to score"):
        Results([])
    with pytest.raises(ValueError, match="names must differ"):
        Results([sample("gpt", "direct", "a", 1)] * 2)


def test_about_never_replaces_a_column(episodes, tmp_path, no_figures):
    samples = sweep(None, episodes, Grid(("direct",), (2,), (2,)), batch_size=8)
    Results(samples).write(tmp_path, about={"model": "mine"})
    assert "mine" not in (tmp_path / "results.csv").read_text()
