"""Inspect, lm-evaluation-harness, `score` and `predictions=` agree, on the real benchmark."""

import json
import re
import sys
from pathlib import Path

import hostile
import pytest

from reanalogy import harnesses
from reanalogy.env import score, tasks
from reanalogy.scoring.baselines import charset, template

DATA = Path(__file__).parents[3] / "shared/data/corpora"
N = 48

pytestmark = pytest.mark.skipif(
    not DATA.exists(), reason="the published corpora aren't beside this checkout"
)


@pytest.fixture(scope="module")
def rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REANALOGY_DATA", str(DATA))
        yield list(tasks("reanalogy_v1", n=N))


@pytest.fixture(scope="module")
def replies(rows):
    """By prompt: right, partly right, missing and hostile ones."""
    kinds = [
        lambda row, at: f"Let me see.\n\n{row['answer']}",
        lambda row, at: f"<think>`.*`?</think>It is `{template(row['facts'])}`.",
        lambda row, at: f"<answer>{charset(row['facts'])}</answer>",
        lambda row, at: f"```\n{re.escape(row['facts'][0])}\n```",
        lambda row, at: "",
        lambda row, at: hostile.completion(at).encode(errors="replace").decode(),
    ]
    return {row["prompt"]: kinds[at % 6](row, at) for at, row in enumerate(rows)}


@pytest.fixture(scope="module")
def expected(rows, replies):
    scores = {row["prompt"]: score(replies[row["prompt"]], row) for row in rows}
    assert len({each["rule_score"] for each in scores.values()}) > 5
    return scores


@pytest.fixture
def server(mock, replies):
    mock.reply, mock.reported = replies.get, {"model": "mock"}
    return mock


def test_predictions(lab, tmp_path, replies, expected, no_figures):
    given = ["suite=reanalogy", "benchmark=reanalogy_v1", "methods=iil", "n_facts=5", f"limit={N}"]
    lab.evaluate(tmp_path / "unused", *given, f"export={tmp_path}/items.jsonl")
    items = lab.lines(tmp_path / "items.jsonl")
    lines = [json.dumps(item | {"reply": replies[item["prompt"]]}) for item in items]
    (tmp_path / "mine.jsonl").write_text("\n".join(lines))
    lab.evaluate(tmp_path / "out", *given, f"predictions={tmp_path}/mine.jsonl")
    samples = [s for s in lab.lines(tmp_path / "out/samples.jsonl") if s["model"] == "mine"]
    assert {sample["prompt"]: sample["scores"] for sample in samples} == expected


def test_inspect(lab, tmp_path, server, expected):
    from inspect_ai.log import read_eval_log

    command = [Path(sys.executable).with_name("inspect"), "eval", "reanalogy/reanalogy_v1"]
    model = ["--model", "openai-api/mock/mock", "--model-base-url", server.url]
    env = {"MOCK_API_KEY": "none", "XDG_DATA_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    lab.finish(lab.start(*command, *model, "--limit", N, "--display=none", env=env, cwd=tmp_path))
    log = read_eval_log(next(tmp_path.glob("logs/*.eval")), resolve_attachments=True)
    assert log.status == "success", log.error
    assert {sample.input: sample.scores["metrics"].value for sample in log.samples} == expected
    means = {each.name: each.metrics["mean"].value for each in log.results.scores}
    assert means["rule_score"] == pytest.approx(sum(s["rule_score"] for s in expected.values()) / N)


def test_lm_evaluation_harness(lab, tmp_path, server, expected):
    task = ["--tasks", "reanalogy_v1", "--include_path", harnesses.__path__[0], "--limit", N]
    model = ["--model", "local-chat-completions", "--apply_chat_template", "--model_args"]
    model += [f"model=mock,base_url={server.url}/chat/completions"]
    env = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = ["-m", "lm_eval", *task, *model, "--log_samples", "--output_path", "out"]
    assert "rule_score" in lab.finish(lab.start(*command, env=env, cwd=tmp_path))
    samples = lab.lines(next(tmp_path.glob("out/*/samples_*.jsonl")))
    assert {s["doc"]["prompt"]: {key: s[key] for key in s["metrics"]} for s in samples} == expected
