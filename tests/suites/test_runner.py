import json
from functools import partial

import pytest

from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.protocol import Completion, Failure
from reanalogy.reporting.results import Results
from reanalogy.reporting.samples import row_from_record
from reanalogy.settings import Settings
from reanalogy.suites.runner import final_text, run_items
from reanalogy.suites.suite import Item, Suite, Verdict

pytestmark = pytest.mark.usefixtures("no_figures")


def item(number, metric="right", **more):
    def judge(reply):
        return Verdict(reply or None, {metric: float(reply == "yes")})

    return Item("task", "setting", str(number), f"question {number}", judge, "yes", **more)


def scores(items, replies, **more):
    suite = Suite(Settings, list, dict.fromkeys(["right", "other", "both"], ""), **more)
    outputs = run_items(items, "model", lambda items: replies)
    rows = Results([row_from_record(o.record("toy")) for o in outputs], suites={"toy": suite}).rows
    return {row["metric"]: (row["value"], row["stderr"], row["n"]) for row in rows}


def test_truncated_and_unparsed_replies_are_wrong_and_failed_ones_are_left_out():
    replies = [*map(Completion, ["yes", "no", ""]), Completion("yes", True), Failure("down")]
    found = scores([item(number) for number in range(5)], replies)
    assert found["right"] == found["unparsed"] == found["truncated"] == (0.25, 0.25, 4)
    assert found["failed"] == pytest.approx((0.2, 0.2, 5))


def test_a_cluster_is_one_observation():
    items = [item(number, cluster=str(number // 3)) for number in range(6)]
    assert scores(items, [*map(Completion, ["yes"] * 3 + ["no"] * 3)])["right"] == (0.5, 0.5, 6)


def test_clusters_weigh_as_much_as_their_items():
    items = [item(number, cluster=str(number // 3)) for number in range(4)]
    assert scores(items, [*map(Completion, ["yes"] * 3 + ["no"])])["right"] == pytest.approx(
        (0.75, 0.375, 4)
    )


def test_a_mean_of_metrics_weighs_them_alike():
    items = [item(0), item(1), *(item(number, "other") for number in range(2, 6))]
    replies = [*map(Completion, ["yes", "no", "yes", "yes", "yes", "yes"])]
    assert scores(items, replies, means={"both": ["right", "other"]})["both"] == (0.75, 0.25, 6)


def test_follow_ups_are_made_from_the_reply():
    first = item(0, follow_ups=lambda reply: [item(reply)], baselines={"never": "no"})
    outputs = run_items([first], "model", lambda items: [Completion("<think>hm</think>yes")])
    assert [(output.model, output.item.id, output.scores["right"]) for output in outputs] == [
        ("model", "0", 1),
        ("baseline:never", "0", 0),
        ("model", "yes", 1),
    ]


@pytest.mark.parametrize(
    ("reply", "final"),
    [
        ("<think>no</think>yes", "yes"),
        ("no\n</think>yes", "yes"),
        ("[THINK]no[/THINK]yes", "yes"),
        ("<|channel|>analysis<|message|>no<|end|><|channel|>final<|message|>yes", "yes"),
        (" <think>yes, but it never ends", ""),
        ("a fact such as <think>", "a fact such as <think>"),
    ],
)
def test_reasoning_is_stripped(reply, final):
    assert final_text(Completion(reply)) == final


def test_the_first_cache_format_still_opens(tmp_path):
    (tmp_path / "deea0f7771b9f0a56298d0fd.v1.jsonl").write_text(
        '\n{"prompt_sha256": "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", '
        '"text": "b", "truncated": false, "prompt_tokens": 1, "reply_tokens": 2}'
    )
    assert ReplyCache(tmp_path, {"model": "m"}).get("a") == Completion("b", False, 1, 2)


@pytest.mark.parametrize("suite", ["flore", "symbolic"])
def test_the_oracle_runs_a_suite_from_the_command_line(bench, suite, capsys):
    bench.run(f"suite={suite}", "llm=oracle", "limit=2")
    assert "baseline:" in capsys.readouterr().out
    assert {sample["verdict"] for sample in bench.samples("oracle")} == {"parsed"}
    assert {"model", "task", "setting", "metric", "value", "stderr"} <= bench.rows()[0].keys()


@pytest.mark.parametrize("suite", ["flore", "solver_learner", "symbolic"])
def test_items_are_exported_and_never_over_a_file(bench, suite, refused):
    path = bench.root / "items.jsonl"
    export = partial(bench.run, f"suite={suite}_paper", f"export={path}", "limit=1")
    export()
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert len({(line["task"], line["setting"], line["id"]) for line in lines}) == len(lines) > 3
    assert "exists" in refused(export)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ((), "needs a model"),
        (("llm=local",), "llm.model has no default"),
        (("llm=oracle", "limit=0"), "limit=0"),
        (("llm=oracle", "methods=iil_model"), "suite.methods"),
        (("llm=oracle", "suite.name=runner"), "no suite named runner"),
        (("export=items.jsonl", "dry_run=true"), "Choose export or dry_run"),
        (("llm=oracle", "data.path=missing.txt"), "missing.txt"),
        (("suite=flor",), "Choose from"),
        (("suite=flore", "llm=oracle", "+suite.nonsense=1"), "no setting suite.nonsense"),
        (("suite=flore", "llm=oracle", "checkpoint=run"), "only in suite=reanalogy"),
    ],
)
def test_bad_settings_are_refused_before_any_work(bench, refused, overrides, message):
    assert message in refused(bench.run, *overrides)
    assert not bench.folder.exists()


def test_predictions_for_exported_items_are_scored_with_their_follow_ups(bench, capsys, refused):
    suite = ["suite=solver_learner", "suite.tasks=[syntax_osv]", "limit=2"]
    suite.append("suite.settings=[solver_learner,executor]")
    answers = bench.root / "mine.jsonl"

    def answer(name, *more):
        bench.run(*suite, f"export={bench.root / name}", *more)
        lines = map(json.loads, (bench.root / name).read_text().splitlines())
        replies = [json.dumps(line | {"reply": line["oracle"]}) for line in lines]
        answers.write_text("\n".join(replies))
        return replies

    first = answer("items.jsonl")
    replies = answer("more.jsonl", f"predictions={answers}")
    assert set(first) < set(replies)
    bench.run(*suite, "llm=oracle", f"predictions={answers}")
    assert "Missing" not in capsys.readouterr().err
    assert [s | {"model": "oracle"} for s in bench.samples("mine")] == bench.samples("oracle")
    assert {row["difference"] for row in Results.load(bench.folder).differences} == {0}

    answers.write_text("\n".join(replies[:-1]))
    assert "already holds" in refused(bench.run, *suite, "llm=oracle", f"predictions={answers}")
    bench.folder = bench.root / "again"
    bench.run(*suite, "llm=oracle", f"predictions={answers}")
    assert "Missing answers, which are misses: 1 of" in capsys.readouterr().err
    assert bench.samples("mine")[-1]["verdict"] == "unparsed"
    answers.write_text("\n".join(replies * 2))
    assert "repeat an id" in refused(bench.run, *suite, f"predictions={answers}")


def test_predictions_have_no_rows_where_they_give_no_reply(bench, refused):
    path = bench.root / "items.jsonl"
    assert ".jsonl" in refused(bench.run, f"export={bench.root}/x.xlsx", "data.path=missing")
    bench.run(f"export={path}", "n_facts=[3,5]")
    first = json.loads(path.read_text().splitlines()[0])
    path.write_text(json.dumps(first | {"reply": first["oracle"]}))
    bench.run(f"predictions={path}", "n_facts=[3,5]")
    assert {(row["task"], row["setting"]) for row in bench.rows()} == {("direct", "3 facts")}
    assert bench.value("items", "direct", "fact_score") == pytest.approx(1 / 6)


def test_a_report_keeps_runs_on_other_items_apart(bench, monkeypatch):
    monkeypatch.chdir(bench.root)
    runs = {
        "a": "limit=2",
        "same": "limit=2",
        "more": "limit=3",
        "hard": "limit=2 suite.n_inputs=3",
    }
    for bench.folder, more in runs.items():
        bench.run("suite=flore", "suite.tasks=[induction]", "llm=oracle", *more.split())
    assert Results.load("a", "same").summary == Results.load("a").summary
    sizes = {row["model"]: row["n"] for row in Results.load(*runs).summary}
    for model in ("oracle", "baseline:any_string"):
        found = {name: n for name, n in sizes.items() if name.startswith(model)}
        labels = {"n_inputs=5 limit=2": 2, "n_inputs=5 limit=3": 3, "n_inputs=3 limit=2": 2}
        assert found == {f"{model} {label}": n for label, n in labels.items()}


def test_another_evaluation_is_never_overwritten(bench, refused):
    bench.run("llm=oracle")
    assert "already holds" in refused(bench.run, "llm=oracle", "seed=1")
