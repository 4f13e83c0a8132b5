"""The program inside the sandbox: it reads a job, calls the solver and reports the values.

It uses only the standard library. The isolation comes from sandbox.py.
"""

import __future__

import ast
import io
import json
import os
import sys
import types
from collections.abc import Callable
from typing import Any

STARTED = b"the sandbox has started\n"


class Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def is_test(statement: ast.stmt) -> bool:
    """Return whether the statement calls the solver, like the tests that models add."""
    return not isinstance(statement, ast.FunctionDef | ast.ClassDef) and any(
        isinstance(node, ast.Call) and getattr(node.func, "id", None) == "solver"
        for node in ast.walk(statement)
    )


def call_solver(code: str, calls: list[list[Any]]) -> tuple[list[Any], str | None]:
    errors = []
    module = sys.modules["solution"] = types.ModuleType("solution")

    def attempt(action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except MemoryError:
            raise  # a limit, like time, fails every call
        except BaseException as error:
            errors.append(f"{type(error).__name__}: {error}"[:200])
            return None

    def execute(statement: ast.stmt) -> None:
        # Annotations stay unevaluated, so a missing `from typing import List` does no harm.
        flags = __future__.annotations.compiler_flag
        exec(compile(ast.Module([statement], []), "<solver>", "exec", flags), vars(module))

    def call(arguments: list[Any]) -> Any:
        return json.loads(json.dumps(module.solver(*arguments)))

    # One statement at a time, so that a broken demonstration doesn't take the solver with it.
    for statement in attempt(lambda: ast.parse(code).body) or []:
        if not is_test(statement):
            attempt(execute, statement)
    values = [attempt(call, arguments) for arguments in calls]
    return values, errors[0] if errors else None


def main() -> None:
    import resource  # Unix only, and the rest of the suite runs anywhere

    job = json.load(sys.stdin)
    for limit, most in [
        (resource.RLIMIT_CPU, job["cpu_seconds"]),
        (resource.RLIMIT_AS, job["memory"]),
        (resource.RLIMIT_NOFILE, 32),
        (resource.RLIMIT_CORE, 0),
    ]:
        resource.setrlimit(limit, (most, most))
    os.write(1, STARTED)
    with os.fdopen(os.dup(1), "w") as report:
        os.closerange(1, 3)
        sys.stdout = sys.stderr = Discard()
        json.dump(call_solver(job["code"], job["calls"]), report)


if __name__ == "__main__":
    main()
