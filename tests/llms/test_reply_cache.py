"""A cached reply is served only for the model that wrote it, and as finished only if it was."""

import json
import runpy
import shutil
import sys
import threading
import time
from http.server import ThreadingHTTPServer
from itertools import count
from pathlib import Path

import pytest

from reanalogy.llms.cache import ReplyCache
from reanalogy.llms.fingerprints import PROBES, are_repeats
from reanalogy.llms.protocol import Completion

FEW = ("methods=direct", "limit=4")
RELEASE = Path(__file__).parents[1] / "release/v1"


def launch(bench, mock, folder, *more):
    """The texts of the replies in a launch's results."""
    bench.folder = bench.root / folder
    bench.run(*mock.settings(), *FEW, *more)
    return {sample["reply"] for sample in bench.samples("mock")}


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
def test_another_model_behind_the_name_gets_its_own_replies(bench, mock, refused, sign):
    def serve(name):
        SIGNS[sign](mock, name)
        mock.reply = lambda prompt: name

    serve("first")
    assert launch(bench, mock, "a") == {"first"}
    results = (bench.folder / "samples.jsonl").read_bytes()
    serve("second")
    assert "behind that name has changed" in refused(launch, bench, mock, "a")
    assert (bench.folder / "samples.jsonl").read_bytes() == results
    assert launch(bench, mock, "b", "llm.max_tokens=5000") == {"second"}
    serve("first")
    assert launch(bench, mock, "a") == {"first"}
    assert len(mock.asked) == 2 * 4


def test_a_restart_with_a_larger_context_is_the_same_model(bench, mock):
    for n in (1, 2):
        others = [{"id": f"other{n}", "root": f"other{n}"}]
        mock.listing = [{"id": "mock", "created": n, "meta": {"size": 5, "n_ctx": n}}, *others]
        launch(bench, mock, "a")
    assert (len(mock.asked), len(mock.probed)) == (4, 4 + 1)


@pytest.mark.parametrize("steady", [None, PROBES[-1]])
def test_a_server_whose_replies_vary_keeps_them_until_it_reports_a_change(bench, mock, steady):
    numbers = count(1)
    mock.probe = lambda request: str(request["messages"][-1]["content"] == steady or next(numbers))
    launch(bench, mock, "a")
    launch(bench, mock, "a")
    assert len(mock.asked) == 4
    mock.reported = {"model": "another"}
    launch(bench, mock, "b")
    assert len(mock.asked) == 8


def test_a_change_during_a_launch_stops_it(bench, mock, refused):
    mock.reported = {"model": "first"}

    def reply(prompt):
        mock.reported["model"] = "first" if len(mock.asked) != 3 else "second"
        return mock.reported["model"]

    mock.reply = reply
    assert "first and then by second" in refused(launch, bench, mock, "a", "llm.concurrency=1")
    mock.reported["model"] = "first"
    assert launch(bench, mock, "a", "llm.concurrency=1") == {"first"}
    record = json.loads((bench.folder / "run.json").read_text())
    assert record["llms"] == {"mock": {"model": "first", "temperature": 0.0}}


def test_a_server_that_can_not_be_checked_gets_nothing_from_the_cache(bench, mock, refused):
    launch(bench, mock, "a")
    mock.probe = lambda request: 503
    assert "said 503" in refused(launch, bench, mock, "b", "llm.retries=0")


def test_a_model_that_refuses_a_short_probe_gets_a_long_one(bench, mock):
    mock.probe = lambda request: 400 if request["max_tokens"] < 100 else "A snail."
    assert launch(bench, mock, "a")


def test_without_a_server_only_one_models_replies_are_rescored(bench, mock, refused):
    replies = launch(bench, mock, "a")
    stop(mock)
    assert launch(bench, mock, "b", "llm.retries=0") == replies
    assert "Can't reach" in refused(launch, bench, mock, "c", "llm.retries=0", "limit=5")
    del mock.verify_request
    mock.reported = {"model": "another"}
    launch(bench, mock, "d")
    stop(mock)
    assert "Can't reach" in refused(launch, bench, mock, "e", "llm.retries=0")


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


def unmark(bench):
    """Leave the cache as the release wrote it."""
    (path,) = (bench.root / "cache/replies").iterdir()
    lines = [json.loads(line) for line in path.read_text().splitlines() if line]
    for line in lines:
        del line["fingerprint"]
    path.write_text("\n".join(map(json.dumps, lines)))


def test_three_calls_check_the_replies_of_a_run_that_the_release_left_unfinished(bench, mock):
    launch(bench, mock, "a", "limit=8")
    unmark(bench)
    launch(bench, mock, "b", "limit=10")
    assert len(mock.asked) == 8 + 3 + 2
    mock.reported = {"model": "another"}  # they now belong to the first, however alike it replies
    launch(bench, mock, "c", "limit=10")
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
    assert are_repeats(list(zip(old, new, strict=True))) == expected


def test_a_reply_that_the_release_took_for_finished_at_the_limit_is_not(bench):
    folder = bench.root / "cache/replies"
    ReplyCache(folder, {"max_tokens": 5}).add("?", Completion("half", False, 7, 5))
    unmark(bench)
    assert ReplyCache(folder, {"max_tokens": 5}).get("?").truncated
    assert not ReplyCache(folder, {"max_tokens": 6}).get("?")


@pytest.fixture
def cut_server(monkeypatch):
    """The settings for cases/cut_server.py, which runs in a thread."""
    servers = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "argv", ["", "0"])
        patch.setattr(ThreadingHTTPServer, "serve_forever", lambda self: servers.append(self))
        runpy.run_path(Path(__file__).parents[1] / "support/cut_server.py")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with servers[0] as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield ["llm=openai", f"llm.base_url=http://127.0.0.1:{server.server_port}/v1"]
        server.shutdown()


@pytest.mark.parametrize(
    ("way", "calls_at_the_same_limit"),
    [
        ("says_stop", 0),
        ("says_nothing", 0),
        ("only_reasoning", 0),
        ("model_length", 4),  # the server's context may have grown
        ("window", 4),
    ],
)
def test_a_cut_reply_is_not_finished(bench, cut_server, capsys, way, calls_at_the_same_limit):
    settings = cut_server
    for limit, calls in [(50, 4), (50, calls_at_the_same_limit), (70, 4)]:
        bench.run(*settings, *FEW, f"llm.model={way}", f"llm.max_tokens={limit}")
        assert {sample["verdict"] for sample in bench.samples(way)} == {"truncated"}
        assert f"Calls: {calls}," in capsys.readouterr().err


@pytest.mark.parametrize("status", [500, 400, 200])
def test_prompts_that_overflow_a_shared_context_are_asked_singly(bench, mock, status):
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
    launch(bench, mock, "a", "limit=24")
    assert [sample["verdict"] for sample in bench.samples("mock")] == ["parsed"] * 24
    assert busy == [1] * 24
