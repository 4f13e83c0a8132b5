"""The runner against a server on loopback that misbehaves."""

import subprocess
import sys
import time

import pytest

KEY = "sk-not-a-real-key-0123456789"


def test_errors_a_time_out_and_empty_replies_lose_no_answer_and_repeat_no_call(bench, mock):
    mock.script = [429, 500, "hang", "no body", 503, "no choices", "blank", "length"]
    mock.script += ["abort", "parts"]
    bench.run(*mock.settings(), "llm.timeout=2", "llm.concurrency=1")
    verdicts = [sample["verdict"] for sample in bench.samples("mock")]
    assert sorted(verdicts) == ["parsed"] * 10 + ["truncated", "unparsed"]
    assert list(mock.finished.values()) == [1] * 12
    asked = len(mock.asked)
    bench.run(*mock.settings())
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


def test_a_killed_run_resumes(bench, mock):
    mock.script = ["stop"] * 5 + ["hang"]
    settings = (*mock.settings(), "llm.concurrency=1")
    command = [sys.executable, "-m", "reanalogy", *bench.arguments(*settings)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        reached = mock.hanging.wait(100)
        process.kill()
    assert reached
    (cache,) = (bench.root / "cache/replies").iterdir()
    cache.write_bytes(cache.read_bytes() + b'\n{"prompt_sha256": "torn')
    bench.run(*settings).run(*settings)
    assert list(mock.finished.values()) == [1] * 12
    assert len(bench.samples("mock")) == 12


def test_calls_overlap_up_to_the_limit_and_tokens_are_counted(bench, mock, capsys):
    mock.reply = lambda prompt: time.sleep(0.2) or "x"
    bench.run(*mock.settings(), "llm.concurrency=3")
    assert 1 < mock.most_busy <= 3
    assert "Calls: 12, with 84 prompt and 36 reply tokens" in capsys.readouterr().err


def test_other_settings_ask_afresh_and_a_dry_run_knows_what_is_cached(bench, mock, capsys):
    bench.run(*mock.settings(), "limit=2")
    for change, expected in [
        ("llm.retries=1", "8. Already cached: 4"),
        ("llm.max_tokens=9", "12."),
    ]:
        bench.run(*mock.settings(), "dry_run=true", change)
        assert f"Calls to make: {expected}" in capsys.readouterr().out
    assert len(mock.asked) == 4


def test_the_key_reaches_no_file_and_no_message(bench, mock, monkeypatch, capsys, refused):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    mock.script = [400]
    named = (*mock.settings(), "llm.api_key_env=OPENAI_API_KEY")
    assert "refused Bearer [key]" in refused(bench.run, *named, "logger.mode=offline")
    files = [path for path in bench.root.rglob("*") if path.is_file()]
    assert any(path.suffix == ".wandb" for path in files)
    assert not [path for path in files if KEY.encode() in path.read_bytes()]
    address = mock.url.replace("//", f"//me:{KEY}@")
    wrong = [
        f"{key}={KEY}" for key in ("+llm.api_key", "llm.api_key_env", "+llm.extra_body.api_key")
    ]
    for setting in [*wrong, f"llm.base_url='{address}'"]:
        assert KEY not in refused(bench.run, *mock.settings(), setting)
    monkeypatch.setenv("OPENAI_API_KEY", f"“{KEY}”")
    assert "Set it again" in refused(bench.run, *named)


@pytest.mark.parametrize(("status", "advice"), [(401, "llm.api_key_env=NAME"), (404, "llm.model")])
def test_a_hopeless_request_stops_the_run_at_once(bench, mock, refused, status, advice):
    mock.script = [status] * 12
    mock.reply = lambda prompt: time.sleep(0.1)
    assert advice in refused(bench.run, *mock.settings(), "llm.concurrency=1")
    assert len(mock.asked) < 12


@pytest.mark.parametrize("status", [500, 400])
def test_a_server_that_answers_nothing_stops_the_run(bench, mock, refused, status):
    mock.script = [status] * 100
    assert "in a row" in refused(bench.run, *mock.settings(), "llm.retries=0", "limit=20")


def test_a_reply_stays_text(bench, mock, capsys):
    mock.reply = lambda prompt: "<script>alert(1)</script>\x1b[2J"
    bench.run(*mock.settings(), "llm.model='=1+1'")
    page = (bench.folder / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "\x1b" not in page + capsys.readouterr().out
    assert bench.rows()[0]["model"] == "'=1+1"
