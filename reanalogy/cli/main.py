"""The `reanalogy` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, metadata

from reanalogy.errors import Interrupted, RankFailure, UserError, explained
from reanalogy.utils.terminal import is_first_on_node, notice

_COMMANDS = {
    "train": "train GPT or ReGPT; takes Hydra overrides",
    "evaluate": "sweep the Fact Score of checkpoints; takes Hydra overrides",
    "report": "merge stored evaluations into one report",
    "infer": "infer regexes from example strings",
    "sample": "print strings that match a regex",
    "mine": "extract the regexes from Python source code",
    "corpus": "count, plot or export a corpus of rules",
    "export": "save a checkpoint as a plain transformers model",
}
_HYDRA_COMMANDS = ("train", "evaluate")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="reanalogy",
        usage="reanalogy COMMAND [ARGUMENTS]",
        description="Can a language model infer a rule from examples?",
        epilog="commands:\n" + "\n".join(f"  {name:10}{job}" for name, job in _COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=metadata.version("reanalogy"))
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="one of those below")
    argv = sys.argv[1:] if argv is None else argv
    name = parser.parse_args(argv[:1] or ["--help"]).command
    with command_line():
        _run(name, argv[1:])


@contextmanager
def command_line() -> Iterator[None]:
    """Set the process up for a command, and end it on a user's error with one line."""
    # Read as torch loads. By default its idle threads spin 100 times as long, which gains nothing
    # on a quiet machine and starves a busy one.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # facts needn't fit the terminal's encoding
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except UserError as error:
        _report(error)
        sys.exit(error.exit_code)
    except OSError as error:
        notice(f"reanalogy: {explained(error)}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(name: str, arguments: list[str]) -> None:
    command = import_module(f"reanalogy.cli.{name}")
    if name in _HYDRA_COMMANDS:
        return command.main(arguments)
    parser = argparse.ArgumentParser(prog=f"reanalogy {name}", description=command.__doc__)
    command.add_arguments(parser)
    return command.run(parser.parse_args(arguments))


def _report(error: UserError) -> None:
    """Print the error once for each node. A launcher kills the other ranks when one exits."""
    if isinstance(error, Interrupted) and "SLURM_PROCID" in os.environ:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a requeue depends on the exit status
    elif not is_first_on_node():
        time.sleep(5)  # so that local rank 0 has time to print
    if is_first_on_node() or isinstance(error, RankFailure):
        with suppress(OSError):  # the terminal may have hung up
            notice(f"reanalogy: {error}")
