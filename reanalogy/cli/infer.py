"""Infer regexes from examples, best first. Each is meant to match a whole string."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from reanalogy.errors import UserError
from reanalogy.files import read_user_text
from reanalogy.inference import Examples, InferredRule, checked, infer_each
from reanalogy.terminal import notice, visible

_SETS_AT_A_TIME = 48


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("facts", nargs="*", metavar="EXAMPLE", help="without any, it reads a pipe")
    parser.add_argument(
        "--not",
        dest="counterexamples",
        action="append",
        default=[],
        metavar="TEXT",
        help="a string that must not match; repeat it for more",
    )
    parser.add_argument("--file", metavar="FILE", help="examples, one a line; - is the pipe")
    parser.add_argument("-n", type=int, default=3, help="the most rules to print (default: 3)")
    parser.add_argument("--json", action="store_true", help='print {"rules": [{"pattern": ...}]}')
    parser.add_argument(
        "--batch",
        metavar="FILE",
        help='JSON Lines of {"facts": [...], "not": [...]}; prints a line of JSON for each',
    )


def run(args: argparse.Namespace) -> None:
    if args.batch and (args.facts or args.file or args.counterexamples):
        raise UserError("--batch takes all its strings from the file. Give no others.")
    sets = _batch(args.batch) if args.batch else [checked(_facts(args), args.counterexamples)]
    for start in range(0, len(sets), _SETS_AT_A_TIME):
        for rules in infer_each(sets[start : start + _SETS_AT_A_TIME], args.n):
            print(_as_json(rules) if args.json or args.batch else _as_text(rules), flush=True)


def _facts(args: argparse.Namespace) -> list[str]:
    piped = not args.facts and sys.stdin and not sys.stdin.isatty()
    source = args.file or ("-" if piped else None)
    lines = [line for line in _lines(source) if line.strip()] if source else []
    if padded := sum(line != line.strip() for line in lines):
        notice(f"Lines with spaces at an end, which count as part of the example: {padded:,}.")
    return [*args.facts, *lines]


def _batch(source: str) -> list[Examples]:
    """Every line is checked before any is answered."""
    sets = []
    for number, line in enumerate(_lines(source), 1):
        try:
            if line.strip():
                sets.append(_examples_in(line))
        except UserError as error:
            raise UserError(f"{source}, line {number}: {error}") from None
    if not sets:
        raise UserError(f'{source} is empty. Write a line such as {{"facts": ["a1", "b2"]}}.')
    return sets


def _examples_in(line: str) -> Examples:
    try:
        entry = json.loads(line)
        facts, counterexamples = (
            entry["facts"],
            entry.get("not") or entry.get("counterexamples") or [],
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UserError(
            'Each line must be a JSON object such as {"facts": ["a1", "b2"]}.'
        ) from None
    return checked(facts, counterexamples)


def _lines(source: str) -> list[str]:
    path, pipe = (Path("the pipe"), sys.stdin.buffer) if source == "-" else (Path(source), None)
    return read_user_text(path, "Save it as UTF-8 text.", pipe).split("\n")


def _as_json(rules: list[InferredRule]) -> str:
    return json.dumps({"rules": list(map(asdict, rules))})


def _as_text(rules: list[InferredRule]) -> str:
    """A pattern takes a line of its own, so that `| head -1` is the best one."""
    lines = []
    for rule in rules:
        # A space at an end, or an empty pattern, couldn't be seen.
        shown = re.sub(r"^ |(?<!\\) $", r"\\x20", visible(rule.pattern)) or "(?:)"
        lines += [shown, *(f"    {visible(text)}" for text in rule.examples)]
    return "\n".join(lines)
