"""Print strings that match a regex, one a line. Control characters are escaped, as in \\n."""

import argparse
import json
from typing import get_args

from reanalogy.corpus.misreadings import POSIX_CLASS, rewrite_as_python
from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, InvalidRule, Rule
from reanalogy.rules.dialects.translation import (
    FOREIGN_DIALECTS,
    SourceDialect,
    translate,
    translation_hint,
)
from reanalogy.rules.errors import quoted
from reanalogy.utils.terminal import visible

_MAX_FACTS = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", help="put -- before one that starts with a dash")
    parser.add_argument("-n", type=int, default=5, help="how many (default: 5)")
    parser.add_argument("--seed", type=int, help="the same seed gives the same strings")
    parser.add_argument("--max-length", type=int, default=MAX_LENGTH, help="default: 64")
    parser.add_argument("--dialect", choices=get_args(SourceDialect), help="default: python")
    parser.add_argument("--json", action="store_true", help="print an exact JSON list")


def run(args: argparse.Namespace) -> None:
    if args.n > _MAX_FACTS:
        raise UserError(f"-n can be at most {_MAX_FACTS:,}; for more, run again with other seeds.")
    facts = _rule(args.pattern, args.dialect).sample(args.n, args.seed, args.max_length)
    for line in [json.dumps(facts)] if args.json else map(visible, facts):
        print(line)


def _rule(pattern: str, dialect: SourceDialect | None) -> Rule:
    if dialect in FOREIGN_DIALECTS:
        return Rule(translate(pattern, dialect))
    if dialect == "brics":
        return Rule(pattern, "brics")
    if not dialect and (rewrite := rewrite_as_python(pattern)):
        python, syntax = rewrite
        raise UserError(
            f"{quoted(pattern)} has {syntax}, which Python would read as text. Write "
            f"{quoted(python)}, or to take it literally, use --dialect python."
        )
    if not dialect and POSIX_CLASS.search(pattern):
        raise UserError("Python has no POSIX classes. Write [A-Za-z], or use --dialect python.")
    try:
        return Rule(pattern)
    except InvalidRule as error:
        raise InvalidRule(f"{error}{translation_hint(pattern)}") from None
