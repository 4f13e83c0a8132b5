"""The client against a server on loopback that misbehaves."""

import signal
import threading
import time

import pytest

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Failure

KEY = "sk-not-a-real-key-0123456789"


def test_errors_a_time_out_and_empty_replies_lose_no_answer_and_repeat_no_call(ask, mock):
    mock.script = [429, 500, "hang", "no body", 503, "stop", "no choices", "blank", "length"]
    mock.script += ["abort", "parts"]
    replies = ask(5, timeout=2, retries=5)
    answer = "<answer>x</answer>"
    assert [reply.text for reply in replies] == [answer, "", answer, answer, answer]
    assert [reply.truncated for reply in replies] == [False, False, True, False, False]
    assert list(mock.finished.values()) == [1] * 5
    asked = len(mock.asked)
    assert ask(5) == replies
    assert len(mock.asked) == asked


def test_failed_requests_are_not_scored_and_are_asked_again(bench, mock, refused):
    mock.script = [500, 400]
    settings = (*mock.settings(), "llm.retries=0", "methods=direct")
    assert "aren't scored: 2" in refused(bench.run, *settings)
    failed = [sample for sample in bench.samples("mock") if sample["verdict"] == "failed"]
    assert [sample["scores"] for sample in failed] == [{}, {}]
    assert {row["n"] for row in bench.rows() if row["metric"] == "fact_score"} == {"4"}
    bench.run(*settings)
    assert len(mock.asked) == 6 + 2
    assert {row["n"] for row in bench.rows()} == {"6"}


def test_calls_overlap_up_to_the_limit(ask, mock):
    three = threading.Barrier(3)
    mock.reply = lambda prompt: str(three.wait(30)) + str(time.sleep(0.02))
    assert all(isinstance(reply, Completion) for reply in ask(12, concurrency=3))
    assert mock.most_busy == 3


def test_the_call_under_way_at_a_ctrl_c_is_cached(ask, mock, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def reply(prompt):
        if len(mock.asked) == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.3)
        return "x"

    mock.reply = reply
    with pytest.raises(KeyboardInterrupt):
        ask(50)
    assert len(mock.asked) < 50
    ask(50)
    assert list(mock.finished.values()) == [1] * 50


def test_tokens_are_counted_and_a_dry_run_knows_what_is_cached(bench, mock, capsys):
    bench.run(*mock.settings(), "limit=2")
    assert "Calls: 4, with 28 prompt and 12 reply tokens" in capsys.readouterr().err
    for change, expected in [
        ("llm.retries=1", "8. Already cached: 4"),
        ("llm.max_tokens=9", "12."),
    ]:
        bench.run(*mock.settings(), "dry_run=true", change)
        assert f"Calls to make: {expected}" in capsys.readouterr().out
    assert len(mock.asked) == 4


def test_a_key_in_the_wrong_place_reaches_no_message(bench, mock, monkeypatch, refused):
    address = mock.url.replace("//", f"//me:{KEY}@")
    wrong = [
        f"{key}={KEY}" for key in ("+llm.api_key", "llm.api_key_env", "+llm.extra_body.api_key")
    ]
    for setting in [*wrong, f"llm.base_url='{address}'"]:
        assert KEY not in refused(bench.run, *mock.settings(), setting)
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    with pytest.raises(UserError, match="Set it again"):
        mock.client(api_key_env="OPENAI_API_KEY")


@pytest.mark.parametrize(("status", "advice"), [(401, "llm.api_key_env=NAME"), (404, "llm.model")])
@pytest.mark.parametrize("concurrency", [1, 2])
def test_a_hopeless_request_stops_the_run_at_once(ask, mock, status, advice, concurrency):
    mock.script = [status]
    with pytest.raises(UserError, match=advice):
        ask(1000, concurrency=concurrency)
    assert len(mock.asked) < 1000


def test_a_refused_key_is_named_by_its_variable(ask, mock):
    mock.script = [403]
    with pytest.raises(UserError, match="Check OPENAI_API_KEY"):
        ask(api_key_env="OPENAI_API_KEY")


def test_a_lost_connection_fails_the_prompts_but_keeps_the_earlier_reply(ask, mock):
    mock.verify_request = lambda *_: not mock.asked
    first, second = ask(2)
    assert isinstance(first, Completion)
    assert second == Failure("the connection was lost", transient=True)


@pytest.mark.parametrize("status", [500, 400])
def test_a_server_that_answers_nothing_stops_the_run(ask, mock, status):
    mock.script = [status] * 100
    with pytest.raises(UserError, match="20 requests in a row"):
        ask(40, concurrency=8)


def test_a_reply_stays_text(bench, mock, capsys, packed_samples):
    mock.reply = lambda prompt: "<script>alert(1)</script>\x1b[2J"
    bench.run(*mock.settings(), "llm.model='=1+1'")
    page = (bench.folder / "report.html").read_text()
    assert ["<script>alert(1)</script>\x1b[2J"] in [s["reply"] for s in packed_samples(page)]
    assert "<script>alert" not in page
    assert "\x1b" not in page + capsys.readouterr().out
    assert bench.rows()[0]["model"] == "'=1+1"
