"""Extract the regexes from Python source code, without running it."""

import argparse
from pathlib import Path

from reanalogy.corpus.export import SUFFIXES, check_suffix, json_lines, marked, write_records
from reanalogy.corpus.mining import mine
from reanalogy.errors import UserError
from reanalogy.utils.outputs import USE_FORCE, new_file
from reanalogy.utils.terminal import notice

_UNREADABLE_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="PATH", help="a file, folder or git URL")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=f"write a file: {' '.join(SUFFIXES)}"
    )
    parser.add_argument("--force", action="store_true", help="replace the file of -o if it exists")


def run(args: argparse.Namespace) -> None:
    output = args.output and new_file(args.output, USE_FORCE, args.force, args.targets)
    if output:
        check_suffix(args.output)
    haul = mine(args.targets)
    for message in haul.unreadable[:_UNREADABLE_SHOWN]:
        notice(f"Skipped {message}")
    if not haul.files_read:
        raise UserError("Found no Python file that could be read, so nothing was written.")
    if output and not haul.records:
        raise UserError("Found no regex, so nothing was written. Check the paths.")
    rows = marked(haul.records, "python")
    if output:
        write_records(output, rows)
    else:
        print(json_lines(rows), end="")
    distinct = len({record["pattern"] for record in haul.records})
    notice(
        f"Regexes: {len(haul.records):,} found, {distinct:,} distinct. "
        f"Files: {haul.files_read:,} read, {len(haul.unreadable):,} unreadable."
    )
