"""Print strings that match a regex, one a line. Control characters are spelt out, as in \\n."""

import argparse
import json

from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, Rule
from reanalogy.terminal import visible

_MOST_FACTS = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pattern", help="put -- before one that starts with a dash")
    parser.add_argument("-n", type=int, default=5, help="how many (default: 5)")
    parser.add_argument("--seed", type=int, help="the same seed gives the same strings")
    parser.add_argument("--max-length", type=int, default=MAX_LENGTH, help="default: 64")
    parser.add_argument("--dialect", choices=["python", "brics"], default="python")
    parser.add_argument("--json", action="store_true", help="print an exact JSON list")


def run(args: argparse.Namespace) -> None:
    if args.n > _MOST_FACTS:
        raise UserError(f"-n can be at most {_MOST_FACTS:,}; for more, run again with other seeds.")
    facts = Rule(args.pattern, args.dialect).sample(args.n, args.seed, args.max_length)
    for line in [json.dumps(facts)] if args.json else map(visible, facts):
        print(line)
