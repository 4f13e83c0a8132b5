"""A method that runs elsewhere: exported episodes out, predictions in."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from reanalogy.cli.main import main
from reanalogy.corpus import Corpus
from reanalogy.errors import UserError
from reanalogy.evaluation.export import export
from reanalogy.evaluation.predictions import EpisodeAnswers, ItemAnswers, Predictions
from reanalogy.scoring import Grid, Results, make_episodes
from reanalogy.suites.suite import Item, Verdict

pytestmark = pytest.mark.usefixtures("no_figures")

RUN = Path(__file__).parents[1] / "training/run_v1"


@pytest.fixture(scope="module")
def exported(patterns, tmp_path_factory):
    """The settings of an export, and the file."""
    folder = tmp_path_factory.mktemp("export")
    Corpus("file", "python", (), (), tuple(patterns[::7])).save(folder / "corpus.json")
    data = ("data=file", f"data.path={folder}/corpus.json", "n_rules=12")
    main(["evaluate", f"export={folder}/episodes.jsonl", *data])
    return data, folder / "episodes.jsonl"


@pytest.fixture
def evaluate(lab, exported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, path = exported
    shutil.copy(path, tmp_path)

    def evaluate(*overrides):
        lab.evaluate("out", "predictions=mine.jsonl", *data, *overrides)
        with Path("out/results.csv").open(newline="") as file:
            return {(row["model"], row["method"]): row for row in csv.DictReader(file)}

    return evaluate


def episodes():
    return [json.loads(line) for line in Path("episodes.jsonl").read_text().splitlines()]


def write(lines, encoding="utf-8", end="\n"):
    Path("mine.jsonl").write_text("".join(json.dumps(line) + end for line in lines), encoding)


def test_json_and_re_alone_give_the_same_figures(evaluate, capsys):
    asked, lines = episodes(), []
    totals = dict.fromkeys(["fact_score", "novel_fact_score", "rule_recall", "rule_score"], 0)
    for at, episode in enumerate(asked[1:]):  # the first gets no answer
        shown = episode["facts"][:3]
        fact = [shown[0], shown[0][:-1] + shown[1][-1], "?"][at % 3]
        rule = re.escape(shown[0][:2]) + [r"\W?\w+", r".{3,6}"][at % 2]
        lines.append({"id": episode["id"], "n_facts": 3, "fact": fact, "rule": rule})
        true = bool(re.fullmatch(episode["rule"], fact))
        recall, accepted = (
            sum(bool(re.fullmatch(rule, text)) for text in episode[key]) / len(episode[key])
            for key in ("unseen", "near_misses")
        )
        totals["fact_score"] += true
        totals["novel_fact_score"] += true and fact not in shown
        totals["rule_recall"] += recall
        totals["rule_score"] += recall and 2 * recall * (1 - accepted) / (recall + 1 - accepted)
    write(lines, "utf-16", "\r\n")
    found = evaluate("n_facts=3")
    assert {model for model, _ in found} == {"mine", "baseline"}
    for metric, total in totals.items():
        assert 0 < total < len(asked)
        assert float(found["mine", "iil_model"][metric]) == pytest.approx(total / len(asked))
    assert (
        f'misses: 1 of 12, of which the first is for ["{asked[0]["id"]}"' in capsys.readouterr().err
    )


def test_several_answers_give_pass_at_k_and_meet_a_checkpoint(evaluate):
    write(
        {"id": e["id"], "n_facts": 2, "fact": f} for e in episodes() for f in ("", e["unseen"][0])
    )
    row = evaluate("n_facts=2", "n_samples=2", f"checkpoint={RUN}", "top_k=2")["mine", "direct"]
    assert (row["novel_fact_score"], row["pass@2"]) == ("0.5", "1.0")
    assert "regpt,iil,mine,direct,2,2,12,pass@2," in Path("out/differences.csv").read_text()


@pytest.fixture
def scored(evaluate, patterns):
    """Scores the file without the command, and returns its rows by method and fact count."""
    asked = make_episodes(patterns[::7], "python", n_rules=12, seed=0)

    def scored(n_facts=(2, 5, 8), n_samples=1):
        grid = Grid(("direct",), (2,), n_facts, n_samples=n_samples)
        answers = EpisodeAnswers(Predictions.read("mine.jsonl", False), asked, grid)
        return {(row["method"], row["n_facts"]): row for row in Results(answers.score(asked)).rows}

    return scored


def test_lines_without_the_rule_that_others_have_are_misses(scored, capsys):
    first, *rest = ({"id": e["id"], "n_facts": 2, "fact": "a"} for e in episodes())
    write([first | {"rule": "a"}, *rest])
    assert scored()["iil", 2]["n_rules"] == 12
    assert re.search("lack the rule.*: 11, .* line 2", capsys.readouterr().err)


def test_only_what_the_file_answers_for_is_scored_but_on_every_episode(scored):
    facts = [{"id": e["id"], "n_facts": 5, "fact": e["unseen"][0]} for e in episodes()[:3]]
    write(facts + [{"id": e["id"], "n_facts": 8.0, "rule": e["rule"]} for e in episodes()])
    found = {key: (row["n_rules"], row["fact_score"]) for key, row in scored().items()}
    assert found == {("direct", 5): (12, 0.25), ("iil", 8): (12, 1)}


@pytest.mark.parametrize("dropped", [(), ("unseen", "near_misses")])
def test_the_answer_key_in_an_exported_line_is_no_answer(scored, dropped):
    lines = ({key: e[key] for key in e if key not in dropped} for e in episodes())
    write(line | {"n_facts": 5, "fact": ""} for line in lines)
    assert {key: row["novel_fact_score"] for key, row in scored().items()} == {("direct", 5): 0}


def test_a_rule_written_over_the_answer_key_is_an_answer(scored):
    write(e | {"n_facts": 5, "rule": "(?s).*"} for e in episodes())
    assert {key: row["rule_recall"] for key, row in scored().items()} == {("iil", 5): 1}


def test_an_answer_key_that_may_pass_for_an_answer_is_refused(scored):
    first, *rest = (e | {"n_facts": 5} for e in episodes())
    write([first, *rest])
    with pytest.raises(UserError, match="holds only the export's true rules"):
        scored()
    write([first | {"rule": "a"}, *rest])
    with pytest.raises(UserError, match=r"rule may be yours or the export's: 11, .* line 2"):
        scored()


def test_the_exports_dialect_is_not_taken_for_that_of_an_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    asked = make_episodes(["[a-z]{4}&~(a.*)"], "brics", n_rules=None, seed=0)
    write([asked[0].record() | {"n_facts": 5, "rule": r"\w+"}])
    with pytest.raises(UserError, match="dialect may be yours"):
        EpisodeAnswers(Predictions.read("mine.jsonl", False), asked, Grid(("iil",), (1,), (5,)))


def test_fewer_outputs_than_n_samples_are_refused(evaluate, refused):
    write({"id": e["id"], "n_facts": 2, "fact": "a"} for e in episodes())
    assert "Set n_samples=1" in refused(evaluate, "n_samples=4")
    assert not Path("out").exists()


def test_a_suite_is_scored_where_it_is_answered_and_skipping_raises_nothing(tmp_path, monkeypatch):
    def judge(reply):  # as with FLoRE's lcr, only some replies get the second metric
        return Verdict(reply, {"right": 1, "neat": 1} if reply == "yes" else {"right": 0})

    def item(setting, id):
        then = [Item("task", "then", id, "", judge, "yes")] if setting == "first" else []
        return Item("task", setting, id, "", judge, "yes", follow_ups=lambda r: then if r else [])

    monkeypatch.chdir(tmp_path)
    items = [item(setting, id) for setting in ("first", "other") for id in "12"]
    lines = [
        {"task": i.task, "setting": i.setting, "id": i.id} for i in [*items, item("then", "1")]
    ]
    write([lines[0] | {"reply": "yes"}, *lines[1:4], lines[4] | {"reply": "yes"}])
    outputs = ItemAnswers(Predictions.read("mine.jsonl", True), items).outputs()
    assert {(o.item.setting, o.item.id): o.scores for o in outputs} == {
        (setting, id): {"right": marks, "neat": marks}
        for setting in ("first", "then")
        for id, marks in {"1": 1, "2": 0}.items()
    }


@pytest.mark.parametrize("name", ["x.xlsx", "x.CSV", "x.json", "x.jsonl.gz"])
def test_an_export_in_another_format_is_refused_before_any_work(name, tmp_path, settings):
    with pytest.raises(UserError, match=r"End its name in \.jsonl"):
        export(settings(export=str(tmp_path / name), checkpoint="missing"), [])
    assert not (tmp_path / name).exists()


def test_two_files_of_one_name_stay_two_models(evaluate):
    for key in ("fact", "rule"):
        write({"id": e["id"], "n_facts": 2, key: "a"} for e in episodes())
        evaluate("n_facts=2")
        Path("out").rename(key)
    (pair,) = {(d["model"], d["other_model"]) for d in Results.load("fact", "rule").differences}
    assert pair == ("mine (rule)", "mine (fact)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: [*g, g[0] | {"id": "x"}, g[1] | {"id": "y"}], "unknown id: 2, .* line 13"),
        (lambda g: [g[0], *g[:5]], "repeat an id: 1, .* line 2.* misses: 7 of 12"),
        (lambda g: [g[0], g[1] | {"fact": 7}], 'line 2 needs "fact" to be a string'),
        (lambda g: [g[0] | {"n_facts": "2"}], 'line 1 needs "n_facts" to be a whole number'),
        (lambda g: [g[0] | {"n_facts": 3}], r"n_facts=\[3\], but n_facts is \[2\]"),
        (lambda g: [g[0] | {"dialect": "js"}], "python or brics"),
        (lambda g: [{"id": g[0]["id"], "n_facts": 2, "answer": "a"}], "holds no answer"),
        (lambda g: [g], "line 1 isn't a JSON object"),
    ],
)
def test_a_bad_file_is_refused(scored, change, message):
    write(change([{"id": e["id"], "n_facts": 2, "fact": "a"} for e in episodes()]))
    with pytest.raises(UserError, match=message):
        scored(n_facts=(2,))


def test_the_examples_in_the_docs(evaluate, capsys):
    page = (Path(__file__).parents[2] / "docs/your-method.md").read_text()
    elsewhere, learner = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(elsewhere, {})
    assert float(evaluate("n_facts=5")["mine", "direct"]["fact_score"]) > 0.5
    exec(learner, {})
    assert re.search(r"mine +digits +1.00 / 1.00", capsys.readouterr().out)
