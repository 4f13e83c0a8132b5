"""A cached reply is served only for the model that wrote it, and as finished only if it was."""

import json
import shutil
import threading
import time
from itertools import count
from pathlib import Path

import pytest

from reanalogy.errors import UserError
from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.openai import PROBES
from reanalogy.llms.protocol import Completion
from reanalogy.migrations import repeats_old_replies

FEW = ("methods=direct", "limit=4")
RELEASE = Path(__file__).parents[1] / "release/v1"


def texts(replies):
    return {reply.text for reply in replies}


def stop(mock):
    """Hang up on every request, and keep the port."""
    mock.verify_request = lambda *_: False


SIGNS = {
    "name": lambda mock, name: mock.reported.update(model=name),
    "fingerprint": lambda mock, name: mock.reported.update(system_fingerprint=name),
    "root": lambda mock, name: setattr(mock, "listing", [{"id": "mock", "root": name}]),
    "size": lambda mock, name: setattr(mock, "listing", [{"id": "mock", "meta": {"size": name}}]),
    "only its replies": lambda mock, name: setattr(mock, "probe", lambda request: name),
}


@pytest.mark.parametrize("sign", SIGNS)
def test_another_model_behind_the_name_gets_its_own_replies(ask, mock, sign):
    for name, limit in [("first", 4096), ("second", 5000), ("first", 4096)]:
        SIGNS[sign](mock, name)
        mock.reply = lambda prompt, name=name: name
        assert texts(ask(max_tokens=limit)) == {name}
    assert len(mock.asked) == 2 * 4


def test_a_folder_with_another_models_replies_is_refused(bench, mock, refused):
    mock.reported = {"model": "first"}
    bench.run(*mock.settings(), *FEW)
    record = json.loads((bench.folder / "run.json").read_text())
    assert record["llms"] == {"mock": {"model": "first", "temperature": 0.0}}
    results = (bench.folder / "samples.jsonl").read_bytes()
    mock.reported = {"model": "second"}
    assert "behind that name has changed" in refused(bench.run, *mock.settings(), *FEW)
    assert (bench.folder / "samples.jsonl").read_bytes() == results
    mock.reported = {"model": "first"}
    bench.run(*mock.settings(), *FEW)
    assert len(mock.asked) == 4


def test_a_restart_with_a_larger_context_is_the_same_model(ask, mock):
    for n in (1, 2):
        others = [{"id": f"other{n}", "root": f"other{n}"}]
        mock.listing = [{"id": "mock", "created": n, "meta": {"size": 5, "n_ctx": n}}, *others]
        ask()
    assert (len(mock.asked), len(mock.probed)) == (4, 4 + 1)


@pytest.mark.parametrize("steady", [None, PROBES[-1]])
def test_a_server_whose_replies_vary_keeps_them_until_it_reports_a_change(ask, mock, steady):
    numbers = count(1)
    mock.probe = lambda request: str(request["messages"][-1]["content"] == steady or next(numbers))
    ask()
    ask()
    assert len(mock.asked) == 4
    mock.reported = {"model": "another"}
    ask()
    assert len(mock.asked) == 8


def test_a_change_during_a_launch_stops_it(ask, mock):
    mock.reported = {"model": "first"}

    def reply(prompt):
        mock.reported["model"] = "first" if len(mock.asked) != 3 else "second"
        return mock.reported["model"]

    mock.reply = reply
    with pytest.raises(UserError, match="first and then by second"):
        ask()
    mock.reported["model"] = "first"
    assert texts(ask()) == {"first"}


def test_a_server_that_can_not_be_checked_gets_nothing_from_the_cache(ask, mock):
    ask()
    mock.probe = lambda request: 503
    with pytest.raises(UserError, match="said 503"):
        ask()


def test_a_model_that_refuses_a_short_probe_gets_a_long_one(ask, mock):
    mock.probe = lambda request: 400 if request["max_tokens"] < 100 else "A snail."
    assert texts(ask())


def test_without_a_server_only_one_models_replies_are_rescored(ask, mock):
    replies = ask()
    stop(mock)
    assert ask() == replies
    with pytest.raises(UserError, match="Can't reach"):
        ask(5)
    del mock.verify_request
    mock.reported = {"model": "another"}
    ask()
    stop(mock)
    with pytest.raises(UserError, match="Can't reach"):
        ask()


@pytest.fixture
def released(bench, mock, monkeypatch):
    """The command of the release's stored run, which is moved to the mock's address."""
    root = shutil.copytree(RELEASE, bench.root / "v1")
    monkeypatch.chdir(root)
    record = root / "evaluation/run.json"
    record.write_text(record.read_text().replace("http://127.0.0.1:48611/v1", mock.url))
    identity = {"server": mock.url, "model": "mock", "max_tokens": 4096, "temperature": 0.0}
    path = ReplyCache(bench.root / "cache/replies", identity).path
    path.parent.mkdir(parents=True)
    next((root / "cache/replies").iterdir()).rename(path)
    bench.folder = Path("evaluation")
    mock.reply = {sample["prompt"]: sample["reply"] for sample in bench.samples("mock")}.get
    suite = "suite=reanalogy data=file data.path=corpus.json split=train n_facts=3 limit=1"
    return [*suite.split(), *mock.settings()]


def test_the_releases_run_resumes_once_the_server_repeats_its_replies(bench, mock, released):
    run_id = json.loads((bench.folder / "run.json").read_text())["id"]
    bench.run(*released)
    assert json.loads((bench.folder / "run.json").read_text())["id"] == run_id
    asked = len(mock.asked)
    bench.run(*released)
    assert len(mock.asked) == asked


def test_the_releases_replies_are_not_served_for_another_model(bench, mock, released, refused):
    mock.reply = lambda prompt: "another"
    assert "behind that name has changed" in refused(bench.run, *released)
    bench.folder = Path("new")
    assert {sample["reply"] for sample in bench.run(*released).samples("mock")} == {"another"}


def unmark(root):
    """Leave the cache as the release wrote it."""
    (path,) = (root / "cache/replies").iterdir()
    lines = [json.loads(line) for line in path.read_text().splitlines() if line]
    for line in lines:
        del line["fingerprint"]
    path.write_text("\n".join(map(json.dumps, lines)))


def test_three_calls_check_the_replies_of_a_run_that_the_release_left_unfinished(
    ask, mock, tmp_path
):
    ask(8)
    unmark(tmp_path)
    ask(10)
    assert len(mock.asked) == 8 + 3 + 2
    mock.reported = {"model": "another"}  # they now belong to the first, however alike it replies
    ask(10)
    assert len(mock.asked) == 13 + 10


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["yes", "no"], ["yes", "no"], True),
        (["yes", "no"], ["yes", "yes"], False),
        (["a" * 300, "b" * 40, "c"], ["a" * 100, "b" * 40, "d"], True),
        (["a" * 300, "b" * 40, "c"], ["a" * 50, "b" * 40, "c"], False),
        ([""], [""], False),
    ],
)
def test_short_replies_must_all_be_repeated_but_two_long_ones_are_enough(old, new, expected):
    before, now = (dict(zip("abc", texts, strict=False)) for texts in (old, new))
    assert repeats_old_replies(before, now.get) == expected


def test_a_reply_that_the_release_took_for_finished_at_the_limit_is_not(tmp_path):
    folder = tmp_path / "cache/replies"
    ReplyCache(folder, {"max_tokens": 5}).add("?", Completion("half", False, 7, 5))
    unmark(tmp_path)
    assert ReplyCache(folder, {"max_tokens": 5}).get("?").truncated
    assert not ReplyCache(folder, {"max_tokens": 6}).get("?")


@pytest.mark.parametrize(
    ("message", "ending", "tokens"),
    [
        ({"content": "So 7, and next"}, "stop", None),  # though it used every token
        ({"content": "So 7, and next"}, None, None),
        ({"content": None, "reasoning_content": "So 7, and next"}, "length", None),
        ({"content": "So 7, and next"}, "model_length", 24),
        ({"content": "So 7, and next"}, "model_context_window_exceeded", 24),
    ],
)
def test_a_cut_reply_is_not_finished(ask, mock, message, ending, tokens):
    def respond(request):
        usage = {"prompt_tokens": 90, "completion_tokens": tokens or request["max_tokens"]}
        return 200, {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}

    mock.respond = respond
    # A reply that was cut below the limit is asked again, since the context may have grown.
    for limit, calls in [(50, 4), (50, 4 if tokens else 0), (70, 4)]:
        mock.asked.clear()
        assert all(reply.truncated for reply in ask(max_tokens=limit))
        assert len(mock.asked) == calls


@pytest.mark.parametrize("status", [500, 400, 200])
def test_prompts_that_overflow_a_shared_context_are_asked_singly(ask, mock, status):
    full = status, {"error": {"code": 500, "message": "Context size has been exceeded."}}
    together = threading.Barrier(8)

    def reply(prompt):
        if len(mock.asked) <= 24:
            together.wait(30)
        else:
            time.sleep(0.01)  # so that any overlap shows
            busy.append(mock.busy)
        return "<answer>x</answer>"

    busy, asked = [], set()

    def respond(request):
        is_first = (key := str(request)) not in asked
        asked.add(key)
        return is_first and full

    mock.reply, mock.respond = reply, respond
    assert texts(ask(24, concurrency=8, retries=5)) == {"<answer>x</answer>"}
    assert busy == [1] * 24
