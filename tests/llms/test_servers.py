"""Servers on loopback with demands and failings of their own; the tokens that they count."""

import json
import shutil
from pathlib import Path

import pytest

from reanalogy.errors import UserError
from reanalogy.evaluation.settings import LLMSettings
from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.protocol import Completion, Failure
from reanalogy.llms.responses import read_response
from reanalogy.suites.asking import Asker, Budget
from reanalogy.suites.preview import dry_run
from reanalogy.suites.suite import Item

KEY = "sk-not-a-real-key-0123456789"
FEW = ("methods=direct", "limit=3", "llm.concurrency=1")
PAPER = ("suite=flore_paper", "suite.tasks=induction", "limit=1")
ITEMS = [Item("task", "setting", letter, letter * 40, None, "") for letter in "abc"]


def completion(content, ending="stop", usage=None, **more):
    usage = {"prompt_tokens": 7, "completion_tokens": 20} if usage is None else usage
    choice = {"message": {"content": content, **more}, "finish_reason": ending}
    return 200, {"choices": [choice], "usage": usage}


def refusal(message, **more):
    return 400, {"error": {"message": message, **more}}


def outcomes(mock, prompts="a", **changes):
    delivered = {}
    llm = mock.client(api_key_env="OPENAI_API_KEY", **changes)
    llm.complete(list(prompts), delivered.__setitem__, lambda: False)
    return list(delivered.values())


@pytest.mark.parametrize(
    "objection",
    [
        refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        refusal("Unsupported parameter.", param="max_tokens"),
        (422, {"detail": [{"loc": ["max_tokens"], "msg": "Extra inputs are not permitted"}]}),
        (200, {"error": {"message": "Use max_completion_tokens", "code": 400}}),
    ],
)
def test_a_server_that_demands_max_completion_tokens_and_no_temperature(mock, capsys, objection):
    def respond(request):
        if "max_tokens" in request:
            return objection
        return "temperature" in request and refusal("Only the default temperature is supported.")

    mock.respond = respond
    assert [reply.text for reply in outcomes(mock, "abc")] == ["<answer>x</answer>"] * 3
    assert len(mock.asked) == 2 + 3
    assert mock.asked[-1]["max_completion_tokens"] == 4096
    assert capsys.readouterr().err.count("refuses llm.temperature=0.0") == 1


def test_a_temperature_out_of_range_is_left_to_the_user(mock):
    mock.respond = lambda request: "temperature" in request and refusal("temperature is above 2")
    assert outcomes(mock, temperature=3.0) == [
        Failure("the server said 400: temperature is above 2")
    ]


def test_null_and_filtered_replies_are_failures_and_are_not_cached(ask, mock):
    script = [completion(None, refusal="No."), completion("<answer>x</answer>", "content_filter")]
    mock.respond = lambda request: script and script.pop(0)
    null, filtered, _ = ask(3)
    assert "null, with the refusal: No" in null.reason
    assert "content filter" in filtered.reason
    ask(3)
    assert len(mock.asked) == 3 + 2


def test_filtered_prompts_do_not_stop_the_others(mock):
    mock.respond = lambda request: len(mock.asked) <= 21 and completion(None, "content_filter")
    assert isinstance(outcomes(mock, map(str, range(22)))[-1], Completion)


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": f"No credit\non {KEY}"}},
        {"error": f"No credit on {KEY}"},
        {"choices": [{"message": {"content": "a"}, "error": {"message": f"No credit on {KEY}"}}]},
        f"<html>No credit on {KEY}</html>",
    ],
)
def test_an_error_in_a_200_is_quoted_without_the_key(mock, monkeypatch, body):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock.respond = lambda request: (200, body)
    (failure,) = outcomes(mock)
    assert "No credit on [key]" in failure.reason


def test_the_timeout_ends_a_response_that_trickles(mock):
    mock.script = ["trickle"]
    (failure,) = outcomes(mock, timeout=0.3)
    assert "llm.timeout" in failure.reason


def test_raising_max_tokens_asks_again_only_for_what_was_cut_off(bench, mock, capsys, refused):
    mock.script = ["length", "stop", "length"]
    bench.run(*mock.settings(), *FEW, "llm.max_tokens=50")
    advice = capsys.readouterr().err
    assert "2 of 3 replies of mock ran out" in advice
    assert "raise llm.max_tokens from 50" in advice
    bench.run(*mock.settings(), *FEW, "llm.max_tokens=70")
    assert [request["max_tokens"] for request in mock.asked] == [50, 50, 50, 70, 70]
    assert [sample["verdict"] for sample in bench.samples("mock")] == ["parsed"] * 3
    assert "ran out" not in capsys.readouterr().err
    for change in ("llm.max_tokens=60", "llm.temperature=1", "llm.model=other"):
        assert "already holds" in refused(bench.run, *mock.settings(), *FEW, change)


@pytest.mark.parametrize(("limit", "expected"), [(4096, 2), (8192, 1), (4095, 0)])
def test_the_releases_cache_is_used_and_its_finished_reply_at_a_higher_limit(
    mock, tmp_path, limit, expected
):
    folder = shutil.copytree(Path(__file__).parents[1] / "release/v1/cache/replies", tmp_path / "c")
    samples = (Path(__file__).parents[1] / "release/v1/evaluation/samples.jsonl").read_text()
    prompts = {json.loads(line).get("prompt") for line in samples.splitlines()} - {None}
    asker = Asker(mock.client(base_url="http://127.0.0.1:48611/v1", max_tokens=limit), folder)
    replies = list(filter(None, map(asker.cached, prompts)))
    assert len(replies) == expected
    assert all(reply.tokens["reasoning"] > 0 for reply in replies)


def test_another_models_replies_are_not_taken_for_those_of_a_lower_limit(tmp_path):
    ReplyCache(tmp_path, {"model": "a", "max_completion_tokens": 5}).add("?", Completion("yes"))
    assert ReplyCache(tmp_path, {"model": "a", "max_completion_tokens": 6}).get("?")
    assert not ReplyCache(tmp_path, {"model": "b", "max_completion_tokens": 6}).get("?")


def test_a_run_without_a_finished_reply_is_launched_again_with_corrected_settings(
    bench, mock, refused
):
    mock.respond = lambda request: "effort" in request and refusal("What is effort?")
    assert "What is effort?" in refused(
        bench.run, *mock.settings(), *FEW, "+llm.extra_body.effort=1"
    )
    mock.script = ["length"] * 3
    bench.run(*mock.settings(), *FEW)
    assert "already holds" in refused(bench.run, *mock.settings(), *FEW, "seed=1")
    bench.run(*mock.settings(), *FEW, "llm.system_prompt=Be brief: no (long) essays!")
    assert {sample["verdict"] for sample in bench.samples("mock")} == {"parsed"}
    system = {"role": "system", "content": "Be brief: no (long) essays!"}
    assert [request["messages"][0] == system for request in mock.asked] == [False] * 6 + [True] * 3


def test_flore_paper_allows_8192_tokens_unless_the_user_or_the_server_objects(bench, mock, capsys):
    too_many = refusal("This model's maximum context length is 8192 tokens.")
    mock.respond = lambda request: request["max_tokens"] > 4096 and too_many
    bench.run(*PAPER, *mock.settings(), "llm.max_tokens=100", "dry_run=true")
    assert "Reply tokens: at most 100." in capsys.readouterr().out
    bench.run(*PAPER, *mock.settings())
    assert [request["max_tokens"] for request in mock.asked] == [8192, 4096]
    assert isinstance(outcomes(mock, max_tokens=8000)[0], Failure)


def test_several_models_and_predictions_share_one_table(bench, mock, capsys):
    bench.run(*FEW[:2], f"export={bench.root / 'items.jsonl'}")
    items = map(json.loads, (bench.root / "items.jsonl").read_text().splitlines())
    answers = bench.root / "mine.jsonl"
    answers.write_text("\n".join(json.dumps(item | {"reply": item["oracle"]}) for item in items))
    mock.respond = lambda request: completion(f"<think>hm, hm, hm</think>{request['model']}")
    settings = (*mock.settings(), *FEW, f"predictions={answers}")
    bench.run(*settings, "llm.model=a")
    assert json.loads((bench.folder / "run.json").read_text())["config"]["llm"]["model"] == "a"
    capsys.readouterr()
    bench.run(*settings, "llm.model=[a,b:7b]")
    assert [request["model"] for request in mock.asked] == ["a"] * 3 + ["b:7b"] * 3
    assert {"a", "b:7b", "mine"} <= {row["model"] for row in bench.rows()}
    assert bench.samples("b:7b")[0]["reply"].endswith("b:7b")
    assert bench.samples("mine")[0]["tokens"] is None
    # All of a's replies came from the cache this time.
    assert bench.samples("a")[0]["tokens"] == {"prompt": 7, "reply": 20, "reasoning": 20}
    assert "a: 21 prompt and 60 reply tokens in all, with 60" in capsys.readouterr().err
    logged = json.loads((bench.folder / "metrics.jsonl").read_text().splitlines()[-1])
    assert (logged["tokens/a/reply"], logged["usage/reply_tokens"]) == (60, 60)


@pytest.mark.parametrize("names", [[], ["a", "a"]])
def test_a_list_needs_different_names(names):
    with pytest.raises(UserError, match="different names"):
        LLMSettings.parse({"name": "openai", "model": names, "max_tokens": 1})


USAGE = {"prompt_tokens": 7, "completion_tokens": 20}
DETAILS = {"completion_tokens_details": {"reasoning_tokens": 12}}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (completion("a", usage=USAGE | DETAILS), ("a", False, 7, 20, 12)),
        (completion("a", usage=USAGE | {"total_tokens": 57}), ("a", False, 7, 50, 30)),
        (completion("a", reasoning_content="hmm"), ("a", False, 7, 20, 15)),
        (completion(None, "length", reasoning="hmm"), ("", True, 7, 20, 20)),
        # The text used all 99 tokens, and the reasoning came on top.
        (
            completion("a", usage=USAGE | {"completion_tokens": 99, "total_tokens": 136}),
            ("a", True, 7, 129, 30),
        ),
        (completion("a", usage={"prompt_tokens": "many"}), ("a", False, 0, 0, 0)),
    ],
)
def test_tokens_are_read_as_servers_report_them_and_cached(response, expected, tmp_path):
    ReplyCache(tmp_path, {}).add("?", read_response(json.dumps(response[1]), 99))
    assert ReplyCache(tmp_path, {}).get("?") == Completion(*expected)


def test_a_budget_stops_the_run_and_the_next_launch_resumes(bench, mock, refused):
    settings = (*mock.settings(), *FEW, "llm.model=[a,b]")
    message = refused(bench.run, *settings, "llm.token_budget=35")
    assert "after 40 tokens, with at least 2 calls to go" in message
    assert not (bench.folder / "results.csv").exists()
    bench.run(*settings, "llm.token_budget=20")
    assert len(mock.asked) == len(bench.samples("a") + bench.samples("b")) == 6


@pytest.mark.parametrize("response", [completion("a" * 40, usage={}), completion(None)])
def test_uncounted_and_failed_replies_use_up_the_budget_too(mock, tmp_path, response):
    mock.respond = lambda request: response
    with pytest.raises(UserError, match="2 calls to go"):
        Asker(mock.client(), tmp_path, Budget(9)).replies(ITEMS)


def test_a_dry_run_estimates_each_models_tokens(mock, tmp_path):
    askers = {name: Asker(mock.client(), tmp_path / name) for name in ("known", "new")}
    askers["known"].cache.add(ITEMS[0].prompt, Completion("a", False, 7, 30))
    assert dry_run(ITEMS, askers).splitlines()[-2:] == [
        "known: Calls to make: 2. Already cached: 1. Prompt tokens: about 20. "
        "Reply tokens: at most 8,192, or about 60 if they are like the cached ones.",
        "new: Calls to make: 3. Already cached: 0. Prompt tokens: about 30. "
        "Reply tokens: at most 12,288.",
    ]
    assert not mock.asked
