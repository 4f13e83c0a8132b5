"""How a suite's results are shown: grids, quoted figures, plots, failures and tokens."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from reanalogy.errors import UserError
from reanalogy.reporting.results import Results
from reanalogy.reporting.samples import row_from_record
from reanalogy.settings import Settings
from reanalogy.suites.runner import Output
from reanalogy.suites.suite import Item, Paper, Quoted, Suite, suite_named

FIGURE = Quoted("Big", "sum", r"\d-shot", "right", 0.095, "Table 9")
TOY = Suite(
    Settings,
    list,
    {"right": "", "neat": "", "timed_out": ""},
    paper=Paper("Someone", "Theirs differ.", [FIGURE, FIGURE._replace(task="never run")]),
)


def sample(model, id, task="sum", setting="plain", suite="toy", reply="", tokens=None, **scores):
    item = Item(task, setting, str(id), f"question {id}", None, "")
    return row_from_record(Output(model, item, reply, "parsed", "", scores, tokens).record(suite))


def toy(samples):
    return Results(samples, suites={"toy": TOY})


def report(samples, folder):
    toy(samples).write(folder)
    return (folder / "report.html").read_text("utf-8")


@pytest.fixture
def samples():
    return [
        sample(model, id, task, setting, right=float(id < hits))
        for model, hits in {"a": 2, "baseline:no": 0, "b": 4}.items()
        for task in ("sum", "sort")
        for setting in ("plain", "2-shot")
        for id in range(4)
    ]


def test_models_baselines_and_quoted_figures_share_a_grid(samples):
    assert toy(samples).table().splitlines()[:16] == [
        "toy right",
        "task  model         plain       2-shot",
        "----  ------------  ----------  ----------",
        "sum   a             0.50 ±0.29  0.50 ±0.29",
        "      b             1.00        1.00",
        "      baseline:no   0.00        0.00",
        "      Big (quoted)              0.095",
        "sort  a             0.50 ±0.29  0.50 ±0.29",
        "      b             1.00        1.00",
        "      baseline:no   0.00        0.00",
        "",
        "b minus a",
        "task  metric  plain                   2-shot",
        "----  ------  ----------------------  ----------------------",
        "sum   right   +0.50 (-0.23 to +0.85)  +0.50 (-0.23 to +0.85)",
        "sort  right   +0.50 (-0.23 to +0.85)  +0.50 (-0.23 to +0.85)",
    ]


def test_a_quoted_figure_is_marked_wherever_it_stands_and_is_never_data(samples, tmp_path):
    toy(samples).write(tmp_path)
    texts = {path.name: path.read_text("utf-8") for path in tmp_path.rglob("*.*")}
    texts |= {"terminal": toy(samples).table(), "W&B": str(toy(samples).scalars())}
    quoting = {name for name, text in texts.items() if "Big" in text or "0.095" in text}
    assert quoting == {"terminal", "report.html", "toy_right.md", "toy_right.tex"}
    for name in quoting:
        assert texts[name].count("Big") == texts[name].count("Big (quoted)") == 1
        assert "Quoted from Someone (Table 9), not measured here." in texts[name]
    assert "| b minus a | sum | right | +0.50 (" in texts["toy_difference.md"]


def test_a_wide_grid_continues_below_and_loses_no_setting(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    settings = [f"setting_number_{n}, \x1b[31m" for n in range(20)]
    text = toy([sample("a", 0, setting=name, right=1, neat=0) for name in settings]).table()
    assert text.startswith("toy right / neat\n")
    assert max(map(len, text.splitlines())) <= 120
    assert text.count("1.00 / 0.00") == text.count(r"\x1b[31m") == 20


def test_a_failure_in_any_metric_is_shown_with_the_end_of_its_reply(tmp_path, packed_samples):
    good = {"right": 1, "neat": 1, "timed_out": 0}
    samples = [sample("a", id, **good | {"right": id % 2}) for id in range(60)]
    long = "The start. " + "hm " * 10_000 + "<b>The end."
    samples.append(sample("a", "rare", reply=long, **good | {"neat": 0.5}))
    shown = packed_samples(report(samples, tmp_path))
    assert Counter(tuple(each["cause"]) for each in shown) == {
        ("none",): 30,
        ("right",): 30,
        ("neat",): 1,
    }
    (rare,) = (each["reply"] for each in shown if each["cause"] == ["neat"])
    assert rare == [f"[{len(long) - 2000:,} characters left out]", long[-2000:]]


def test_tokens_are_totalled_with_a_repeated_prompt_once(tmp_path):
    tokens = {"prompt": 1000, "reply": 30, "reasoning": 20}
    asked = [sample("a", id, task, tokens=tokens, right=1) for id in "01" for task in ("a", "b")]
    page = report([*asked, sample("b", 0, right=1)], tmp_path)
    rows = re.findall(r"<td>(\w)</td><td>(\d)</td><td>(.*?)</td><td>(\d+)</td><td>(\d+)<", page)
    assert rows == [("a", "2", "2,000", "60", "40")]

    line = json.loads((tmp_path / "samples.jsonl").read_text().splitlines()[0])
    (tmp_path / "samples.jsonl").write_text(json.dumps(line | {"tokens": "many"}))
    with pytest.raises(UserError, match="line 1 is damaged"):
        Results.load(tmp_path)


def test_merged_llms_are_labelled_by_every_setting_that_differs(tmp_path):
    launches = {
        "a": {"model": "big", "temperature": 0, "concurrency": 1},
        "b": {"model": ["big"], "temperature": 1, "extra_body": {"effort": "low"}},
        "c": {"model": "small", "temperature": 0, "system_prompt": "Think hard. " * 9},
    }
    for name, llm in launches.items():
        model = "small" if name == "c" else "big"
        found = [sample(m, 0, suite="flore", rejection=1) for m in (model, "baseline:no")]
        Results(found).write(tmp_path / name)
        record = {"config": {"llm": {"name": "openai", **llm}}}
        (tmp_path / name / "run.json").write_text(json.dumps(record))
    merged = Results.load(*(tmp_path / name for name in launches))
    first, second, third, baseline = dict.fromkeys(row["model"] for row in merged.summary)
    assert (first, second) == ("big temperature=0", "big temperature=1 effort=low")
    assert re.fullmatch(r'small temperature=0 system_prompt="Think hard.{19}\.\.\.\w{8}"', third)
    assert baseline == "baseline:no"
    merged.write(tmp_path / "all")
    assert Results.load(tmp_path / "all").summary == merged.summary


def test_merged_item_sets_are_labelled_by_their_options(tmp_path):
    for name, (limit, n_inputs) in {"a": (1, 5), "b": (2, 3)}.items():
        models = ("oracle", "baseline:no")
        found = [sample(m, id, suite="flore", rejection=1) for m in models for id in range(limit)]
        Results(found).write(tmp_path / name)
        record = {"config": {"limit": limit, "suite": {"n_inputs": n_inputs}}}
        (tmp_path / name / "run.json").write_text(json.dumps(record))
    labels = {row["model"] for row in Results.load(tmp_path / "a", tmp_path / "b").summary}
    assert labels > {"oracle limit=1 n_inputs=5", "oracle limit=2 n_inputs=3"}


def test_solver_learners_bars_take_any_task_and_hatch_what_is_quoted(tmp_path):
    name = "$\\nonsense{$"  # would stop matplotlib if it were read as a formula
    results = Results(
        sample(name, 0, task, setting, "solver_learner", accuracy=value)
        for task in ("arithmetic_base12", "cipher_caesar")
        for setting, value in {"zero_shot": 0.25, "with_mapping, 8-shot": 0.75}.items()
    )
    ((key, figure),) = results.figures().items()
    bars = {
        axes.get_title(): [(bar.get_height(), bool(bar.get_hatch())) for bar in axes.patches]
        for axes in figure.axes
    }
    assert bars[name] == [(0.25, False)] * 2 + [(0.75, False)] * 2
    assert bars["GPT-4 (quoted)"] == [(0, True), (0.06, True)]
    figure.savefig(tmp_path / f"{key}.svg")


def test_symbolics_lines_are_drawn_only_for_what_was_varied():
    def figures(values):
        place = {"task": "ordering/rules_validation", "suite": "symbolic"}
        samples = (sample("a", 0, setting=s, **place, full_accuracy=v) for s, v in values.items())
        return Results(samples).figures()

    assert figures({"0-shot": 0, "5-shot": 1}) == {}
    drawn = figures({"5-shot, 12 errors": 0, "5-shot": 1, "5-shot, 6 errors": 0.5})
    assert list(drawn) == ["symbolic_by_errors"]
    (line,) = drawn["symbolic_by_errors"].axes[0].lines
    assert line.get_xydata().tolist() == [[3, 1], [6, 0.5], [12, 0]]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("flore", {"matched": False, "language": "zh"}),
        (
            "symbolic",
            {"shots": list(range(6)), "chain_of_thought": [False, True], "cipher": "shift"},
        ),
        ("solver_learner", {"shots": [1, 2, 4, 8, 16]}),
    ],
)
def test_every_quoted_figure_has_a_place_in_its_suite(name, changes):
    suite = suite_named(name)
    values = yaml.safe_load((Path(__file__).parents[2] / f"conf/suite/{name}.yaml").read_bytes())
    del values["name"]
    if name == "solver_learner":
        values["settings"].append("executor")
    items = list(suite.items(suite.options.parse(values | changes), 0, 1))
    items += [then for item in items if item.follow_ups for then in item.follow_ups(item.oracle)]
    settings = {}
    for item in items:
        settings.setdefault(item.task, set()).add(item.setting)
    for figure in suite.paper.figures:
        assert any(re.fullmatch(figure.settings, each) for each in settings[figure.task]), figure
        assert figure.metric in suite.meanings
        assert 0 <= figure.value <= 1
    assert len({figure[:4] for figure in suite.paper.figures}) == len(suite.paper.figures)
