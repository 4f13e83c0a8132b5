"""Show what the filter keeps of one or more corpora, and plot the paper's Figure 2."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from reanalogy.corpus import CORPUS_NAMES, SPLITS, Corpus, load_corpus
from reanalogy.corpus.building import REASONS
from reanalogy.corpus.export import SUFFIXES, check_suffix, json_lines, marked, write_records
from reanalogy.corpus.figures import PLOT_SUFFIXES, plot
from reanalogy.corpus.mixing import parts_of
from reanalogy.errors import UserError
from reanalogy.rules.dialects.translation import SourceDialect
from reanalogy.utils.outputs import USE_FORCE, new_file
from reanalogy.utils.terminal import notice, table

_NAMES = [name for name in CORPUS_NAMES if name != "file"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpora", nargs="+", metavar="NAME_OR_FILE", help=f"{', '.join(_NAMES)}, or a file")
    add(
        "--dialect",
        choices=get_args(SourceDialect),
        help="default: a corpus's own. With python, a file's records are taken literally",
    )
    add("--column", metavar="NAME", help="the column or key of a file that holds the patterns")
    add("--json", action="store_true", help="print one JSON object a line, for each corpus")
    add("-o", "--output", type=Path, metavar="FILE", help=f"write the rules: {' '.join(SUFFIXES)}")
    add("--plot", type=Path, metavar="FILE", help="draw Figure 2 as .png, .pdf or .svg")
    add("--force", action="store_true", help="replace the files of -o and --plot if they exist")


def run(args: argparse.Namespace) -> None:
    _check(args)
    files = [label for label in args.corpora if not _is_name(label)]
    output = args.output and new_file(args.output, USE_FORCE, args.force, files)
    figure = args.plot and new_file(args.plot, USE_FORCE, args.force, files)

    corpora = {label: _load(label, args.dialect, args.column) for label in args.corpora}
    if args.json:
        print(json_lines(_summary(label, corpus) for label, corpus in corpora.items()), end="")
    else:
        print(_table(corpora))
    if output:
        (corpus,) = corpora.values()
        if not corpus.kept:
            raise UserError("No rule was kept, so nothing was written. Correct those it skipped.")
        rules = [{"pattern": p, "split": split} for split in SPLITS for p in corpus.split(split)]
        write_records(output, marked(rules, corpus.dialect))
        notice(f"Wrote {args.output}")
    if figure:
        plot(corpora, figure)
        notice(f"Wrote {args.plot}")


def _check(args: argparse.Namespace) -> None:
    for label in args.corpora:
        if not _is_name(label) and not Path(label).exists():
            raise UserError(f"{label} is neither a file nor one of {', '.join(_NAMES)}.")
    if args.output and len(args.corpora) > 1:
        raise UserError("-o writes one corpus. Run the command once for each.")
    if args.output and args.output == args.plot:
        raise UserError("-o and --plot name the same file. Give each its own.")
    if args.output:
        check_suffix(args.output)
    if args.column and all(map(_is_name, args.corpora)):
        raise UserError("Only a file has columns. Leave out --column.")
    if args.plot and args.plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UserError(f"--plot needs a name that ends in one of {', '.join(PLOT_SUFFIXES)}.")


def _is_name(label: str) -> bool:
    return bool(label) and set(parts_of(label)) <= set(_NAMES)


def _load(label: str, dialect: SourceDialect | None, column: str | None) -> Corpus:
    if _is_name(label):
        return load_corpus(label, dialect=dialect)
    return load_corpus("file", path=label, dialect=dialect, column=column)


def _summary(label: str, corpus: Corpus) -> dict[str, Any]:
    return {
        "name": label,
        "dialect": corpus.dialect,
        "fingerprint": corpus.fingerprint,
        "read": corpus.funnel.read,
        "kept": corpus.kept,
        "dropped": corpus.funnel.dropped,
        "splits": {split: len(corpus.split(split)) for split in SPLITS},
        "skipped": corpus.funnel.skipped,
        "notices": corpus.funnel.notices,
    }


def _table(corpora: Mapping[str, Corpus]) -> str:
    """A column for each corpus."""
    each = corpora.values()
    reasons = [reason for reason in REASONS if any(reason in c.funnel.dropped for c in each)]
    counts = {
        "read": [c.funnel.read for c in each],
        **{f"dropped: {why}": [c.funnel.dropped.get(why, 0) for c in each] for why in reasons},
        "kept": [c.kept for c in each],
        **{f"  {split}": [len(c.split(split)) for c in each] for split in SPLITS},
    }
    return table(
        [
            ["corpus", *corpora],
            ["dialect", *(c.dialect for c in each)],
            *([heading, *(f"{count:,}" for count in row)] for heading, row in counts.items()),
            ["fingerprint", *(c.fingerprint for c in each)],
        ]
    )
