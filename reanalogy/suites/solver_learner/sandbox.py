"""Running model-written code under bubblewrap, and never outside it."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from reanalogy.errors import UserError
from reanalogy.suites.solver_learner import harness, seccomp

MAX_MEMORY = 256 * 2**20
MAX_OUTPUT = 2**20
# CPU time doesn't depend on the machine's load. The clock only has to catch code that sleeps.
CLOCK_PER_CPU_SECOND = 12


class Outcome(NamedTuple):
    values: Sequence[Any]  # one for each call; None where it failed
    error: str | None  # the first thing that went wrong


def check() -> None:
    """Raise `UserError` unless code can run in the sandbox on this machine."""
    outcome = run("def solver(): return 1", [[]], cpu_seconds=5)
    if outcome.values != [1]:
        raise _unavailable(f"a trial solver failed ({outcome.error})")


def run(code: str, calls: Sequence[Sequence[Any]], cpu_seconds: int) -> Outcome:
    """Call the `solver` in `code` with each argument list. Exceeding a limit fails every call."""
    job = {"code": code, "calls": calls, "cpu_seconds": cpu_seconds, "memory": MAX_MEMORY}
    output = _communicate(json.dumps(job).encode(), CLOCK_PER_CPU_SECOND * cpu_seconds)
    stderr, started, report = output.partition(harness.STARTED)
    if not started:  # not the solver's fault, so it must not be scored
        raise _unavailable(f"it didn't start ({stderr.decode(errors='replace').strip()})")
    if len(output) > MAX_OUTPUT:
        return Outcome([None] * len(calls), "It returned too much output.")
    # The solver shares a process with the harness, so the report may be anything.
    with suppress(ValueError, RecursionError):
        match json.loads(report):
            case [list(values), str() | None as error] if len(values) == len(calls):
                return Outcome(values, error)
    return Outcome([None] * len(calls), "It ran out of time or memory, or crashed.")


def _communicate(job: bytes, seconds: float) -> bytes:
    """Send the job, and return the sandbox's output, up to one byte over the limit."""
    with _start() as process:
        assert process.stdin and process.stdout
        deadline = threading.Timer(seconds, process.kill)
        deadline.start()
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(job)
            return process.stdout.read(MAX_OUTPUT + 1)
        finally:
            deadline.cancel()
            process.kill()


def _start() -> subprocess.Popen[bytes]:
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise _unavailable("bwrap isn't on the PATH")
    machine = os.uname().machine
    if machine not in seccomp.MACHINES:
        raise _unavailable(f"its system call filter doesn't know {machine} processors")
    reader, writer = os.pipe()
    try:
        with os.fdopen(writer, "wb") as pipe:
            pipe.write(seccomp.program(machine))
        return subprocess.Popen(
            [bwrap, "--seccomp", str(reader), *_arguments()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[reader],
            env={},
        )
    except OSError as error:
        raise _unavailable(f"it didn't start ({error})") from None
    finally:
        os.close(reader)


def _arguments() -> list[str]:
    """Return bwrap's arguments for a read-only root with only Python and its libraries."""
    # Outside any virtual environment, which may lie among the user's files.
    python = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
    own = [str(Path(sys.base_prefix).resolve() / name) for name in ("lib", "lib64")]
    visible = dict.fromkeys(["/lib", "/lib64", "/usr/lib", "/usr/lib64", *own, python])
    return [
        *("--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"),
        "--as-pid-1",  # bwrap's own first process would be left as a zombie after each run
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *("--remount-ro", "/", "--chdir", "/"),
        # Without /proc, the loader can't find libraries relative to the interpreter.
        *("--setenv", "LD_LIBRARY_PATH", ":".join(own)),
        *("--setenv", "PYTHONHASHSEED", "0"),
        *(python, "-S", "-P", "-c", Path(harness.__file__).read_text(encoding="utf-8")),
    ]


def _unavailable(cause: str) -> UserError:
    return UserError(
        f"Model-written code runs only in a bubblewrap sandbox, and {cause}. On Linux, install "
        "it (apt install bubblewrap, or dnf install bubblewrap) and allow user namespaces; or "
        "run no code, with suite.settings=[zero_shot,with_mapping,without_mapping]."
    )
