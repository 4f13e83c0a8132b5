"""Infer regexes from examples, best first. Each is meant to match a whole string."""

import argparse
import json
import os
import re
import sys
from functools import partial
from itertools import chain

from reanalogy.cli.examples import PIPE, read_batch, read_examples
from reanalogy.errors import UserError
from reanalogy.inference import SYNTAXES, Examples, InferredRule, checked, infer_each
from reanalogy.rules.errors import quoted
from reanalogy.utils.terminal import visible
from reanalogy.utils.workers import parallel_map

_CHUNK_SIZE = 12  # whatever the number of cores, so that the answers don't depend on it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    repeatable = partial(add, action="append", default=[])
    add("facts", nargs="*", metavar="EXAMPLE", help="without any, it reads a pipe")
    repeatable("--not", dest="unwanted", metavar="TEXT", help="a string to reject; may repeat")
    repeatable("--file", help="examples, one a line, or a table; - is the pipe; may repeat")
    repeatable("--column", metavar="NAME", help="read each --file as a table, and take this column")
    add("--outliers", action="store_true", help="may leave out a few odd values, and lists them")
    add("--syntax", choices=SYNTAXES, default="python", help="the regex engine (default: python)")
    add("--anchored", action="store_true", help="add anchors, so a search finds only whole strings")
    add("-n", type=int, default=3, help="the most rules to print (default: 3)")
    add("--json", action="store_true", help='print {"rules": [{"pattern": ...}]}')
    repeatable("--batch", metavar="FILE", help='answer each line {"facts": [...], "not": [...]}')


def run(args: argparse.Namespace) -> None:
    sets = _sets(args)
    chunks = [sets[at : at + _CHUNK_SIZE] for at in range(0, len(sets), _CHUNK_SIZE)]
    answer = partial(
        infer_each, n=args.n, outliers=args.outliers, syntax=args.syntax, anchored=args.anchored
    )
    in_json = args.json or args.batch
    for rules in chain.from_iterable(parallel_map(answer, chunks)):
        print(_as_json(rules, args.outliers) if in_json else _as_text(rules), flush=True)


def _sets(args: argparse.Namespace) -> list[Examples]:
    """Read every set of examples, so that bad input is found before any work."""
    if args.batch and (args.facts or args.file or args.unwanted or args.column):
        raise UserError("--batch takes all its strings from the file. Give no others.")
    if [*args.file, *args.batch].count(PIPE) > 1:
        raise UserError("The pipe can be read only once. Give - once.")
    if args.batch:
        return [examples for source in args.batch for examples in read_batch(source)]
    piped = not args.facts and sys.stdin and not sys.stdin.isatty()
    sources = args.file or ([PIPE] if piped else [])
    if len(args.column) > 1:
        raise UserError("--column takes one column. Run the command once for each.")
    if args.column and not sources:
        raise UserError("--column needs a table. Name it with --file, or pipe it in.")
    _refuse_file_names(args.facts, args.unwanted)
    column = args.column[0] if args.column else None
    read = [text for source in sources for text in read_examples(source, column)]
    return [checked([*args.facts, *read], args.unwanted)]


def _refuse_file_names(facts: list[str], unwanted: list[str]) -> None:
    """Refuse a lone file name, which was meant to be read. Several make good examples."""
    is_file = os.path.isfile  # unlike pathlib, it never raises
    if len(facts) == 1 and is_file(facts[0]):
        raise UserError(
            f"{quoted(facts[0])} is a file. To read it, put --file before it. "
            "To take its name as the only example, pipe the name in."
        )
    is_listing = len(unwanted) == 1 and unwanted[0].endswith((".txt", ".csv", ".tsv"))
    if is_listing and is_file(unwanted[0]) and not any(map(is_file, facts)):
        raise UserError(
            f"{quoted(unwanted[0])} is a file, and --not takes a string. "
            'Put its lines, or its name, under "not" in a file for --batch.'
        )


def _as_json(rules: list[InferredRule], with_outliers: bool) -> str:
    answer = {"rules": [{"pattern": rule.pattern, "examples": rule.examples} for rule in rules]}
    return json.dumps({**answer, "outliers": rules[0].outliers} if with_outliers else answer)


def _as_text(rules: list[InferredRule]) -> str:
    """Put each pattern on a line of its own, so that `| head -1` gives the best one."""
    lines = []
    for rule in rules:
        # A space at an end, or an empty pattern, couldn't be seen.
        shown = re.sub(r"^ |(?<!\\) $", r"\\x20", visible(rule.pattern)) or "(?:)"
        lines += [shown, *(f"    {text}" for text in rule.examples)]
    if outliers := rules[0].outliers:
        lines += ["", "Left out as outliers:", *(f"    {text}" for text in outliers)]
    return "\n".join(map(visible, lines))
