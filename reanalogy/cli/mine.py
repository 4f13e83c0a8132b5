"""Extract the regexes from Python source code, without running it."""

import argparse
from pathlib import Path

from reanalogy.corpus.export import SUFFIXES, format_rules
from reanalogy.corpus.mining import mine
from reanalogy.errors import UserError
from reanalogy.utils.files import write_text
from reanalogy.utils.outputs import USE_FORCE, new_file
from reanalogy.utils.terminal import notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", nargs="+", metavar="PATH", help="a file, folder or git URL")
    add("-o", "--output", type=Path, metavar="FILE", help=f"write a file: {' '.join(SUFFIXES)}")
    add("--force", action="store_true", help="replace the file of -o if it exists")


def run(args: argparse.Namespace) -> None:
    output = args.output and new_file(args.output, USE_FORCE, args.force, args.targets, SUFFIXES)
    records, files_read, unreadable = mine(args.targets)
    for message in unreadable[:20]:
        notice(f"Skipped {message}")
    if not files_read:
        raise UserError("Found no Python file that could be read, so nothing was written.")
    if output and not records:
        raise UserError("Found no regex, so nothing was written. Check the paths.")
    if output:
        write_text(output, format_rules(records, "python", output.suffix))
    else:
        print(format_rules(records, "python"), end="")
    distinct = len({record["pattern"] for record in records})
    notice(
        f"Regexes: {len(records):,} found, {distinct:,} distinct. "
        f"Files: {files_read:,} read, {len(unreadable):,} unreadable."
    )
