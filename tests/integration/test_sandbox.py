"""The sandbox, tried only on files and servers that these tests make."""

import socket

import pytest

from reanalogy.errors import UserError
from reanalogy.suites.solver_learner import SUITE, sandbox


def options(**changes):
    values = {"tasks": "cipher_sorting", "settings": "solver_learner", "shots": 8, "repeats": 1}
    return SUITE.options.parse({**values, "n_sums": 100, "cpu_seconds": 1, **changes})


def sorter(*first):
    """A solver that is right, if it gets past its first statements."""
    lines = ["def solver(message):", *first, "return ''.join(sorted(message))"]
    return "\n    ".join(lines)


def judged(code):
    (item,) = SUITE.items(options(), 0, None)
    return item.judge(f"START_CODE\n{code}\nEND_CODE")


def assert_fails_alone(code, error):
    verdict = judged(code)
    assert verdict.scores == {"accuracy": 0, "solved": 0}
    assert error in verdict.answer["error"]
    assert judged(sorter()).scores == {"accuracy": 1, "solved": 1}


@pytest.mark.usefixtures("bubblewrap")
class TestInside:
    @pytest.mark.parametrize(
        ("statement", "error"),
        [
            ("while True: pass", "time"),
            ("hoard = bytes(2**30)", "memory"),
            ("return 'a' * 20_000", "too much output"),
            ("import os; os._exit(0)", "crashed"),
            ("import os; os.fork() or os._exit(0)", "PermissionError"),
            ("open('/scratch', 'w')", "Read-only"),
            ("return (", "SyntaxError"),
        ],
    )
    def test_a_bad_solver_scores_0_and_the_next_is_judged(self, statement, error):
        assert_fails_alone(sorter(statement), error)

    def test_a_sleeping_solver_is_stopped(self, monkeypatch):
        monkeypatch.setattr(sandbox, "CLOCK_PER_CPU_SECOND", 2)
        verdict = judged(sorter("import time; time.sleep(600)"))
        assert verdict.scores["accuracy"] == 0
        assert "time" in verdict.answer["error"]

    @pytest.mark.parametrize("mode", ["r", "w"])
    def test_a_file_outside_is_out_of_reach(self, tmp_path, mode):
        scratch = tmp_path / "scratch.txt"
        scratch.write_text("untouched")
        assert_fails_alone(sorter(f"open({str(scratch)!r}, {mode!r})"), "FileNotFoundError")
        assert scratch.read_text() == "untouched"

    def test_a_server_outside_is_out_of_reach(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            connect = f"import socket; socket.socket().connect({server.getsockname()})"
            assert_fails_alone(sorter(connect), "PermissionError")
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()

    def test_the_environment_is_not_inherited(self, monkeypatch):
        monkeypatch.setenv("MADE_UP_API_KEY", "made up")
        (names,), _ = sandbox.run("import os\ndef solver(): return list(os.environ)", [[]], 1)
        assert set(names) - {"PWD", "LC_CTYPE"} == {"LD_LIBRARY_PATH", "PYTHONHASHSEED"}

    def test_the_models_own_tests_and_prints_are_ignored(self):
        code = [
            "import collections, itertools, math, random, re, string",
            "table = {}",
            "table.update(str.maketrans(string.ascii_uppercase, string.ascii_lowercase))",
            "def unused(words: List[str]): pass",
            sorter("print('x' * 100_000)", "message = message.translate(table)"),
            "assert solver('ba') == 'wrong'",
            "while solver('a'): pass",
            "print(undefined, input())",
            "if __name__ == '__main__':\n    while True: pass",
        ]
        assert judged("\n".join(code)).scores["accuracy"] == 1

    def test_an_exception_fails_only_its_own_call(self):
        values, error = sandbox.run("def solver(n): return 6 // n", [[2], [0], [3]], 1)
        assert values == [3, None, 2]
        assert error.startswith("ZeroDivisionError")


def test_without_bubblewrap_only_settings_that_run_code_are_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    SUITE.check(options(settings=["zero_shot", "with_mapping", "without_mapping"]))
    SUITE.check(options(tasks="syntax"))
    with pytest.raises(UserError, match="apt install bubblewrap"):
        SUITE.check(options())
    with pytest.raises(UserError, match="isn't on the PATH"):
        judged(sorter(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    assert not (tmp_path / "ran").exists()


def test_a_bubblewrap_that_cannot_run_is_refused_with_its_reason(monkeypatch, tmp_path):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'no namespaces here' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=r"no namespaces here.*allow user namespaces"):
        SUITE.check(options())
