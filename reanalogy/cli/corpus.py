"""Show what the filter keeps of one or more corpora, and plot the paper's Figure 2."""

import argparse
import json
from pathlib import Path
from typing import Any, get_args

from reanalogy.corpus import CORPUS_NAMES, SPLITS, Corpus, load_corpus
from reanalogy.corpus.building import REASONS
from reanalogy.corpus.export import SUFFIXES, format_rules
from reanalogy.corpus.figures import PLOT_SUFFIXES, plot
from reanalogy.corpus.mixing import parts_of
from reanalogy.errors import UserError
from reanalogy.rules.dialects.translation import SourceDialect
from reanalogy.utils.files import write_text
from reanalogy.utils.outputs import USE_FORCE, new_file
from reanalogy.utils.terminal import notice, table

_NAMES = [name for name in CORPUS_NAMES if name != "file"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpora", nargs="+", metavar="NAME_OR_FILE", help=f"{', '.join(_NAMES)}, or a file")
    add("--dialect", choices=get_args(SourceDialect), help="python reads a file literally")
    add("--column", metavar="NAME", help="the column or key of a file that holds the patterns")
    add("--json", action="store_true", help="print one JSON object a line, for each corpus")
    add("-o", "--output", type=Path, metavar="FILE", help=f"write the rules: {' '.join(SUFFIXES)}")
    add("--plot", type=Path, metavar="FILE", help="draw Figure 2 as .png, .pdf or .svg")
    add("--force", action="store_true", help="replace the files of -o and --plot if they exist")


def run(args: argparse.Namespace) -> None:
    files = [label for label in args.corpora if not label or set(parts_of(label)) - set(_NAMES)]
    for file in files:
        if not Path(file).exists():
            raise UserError(f"{file} is neither a file nor one of {', '.join(_NAMES)}.")
    if args.output and len(args.corpora) > 1:
        raise UserError("-o writes one corpus. Run the command once for each.")
    if args.column and not files:
        raise UserError("Only a file has columns. Leave out --column.")
    output = args.output and new_file(args.output, USE_FORCE, args.force, files, SUFFIXES)
    figure = args.plot and new_file(args.plot, USE_FORCE, args.force, files, PLOT_SUFFIXES)

    corpora = {}
    for label in dict.fromkeys(args.corpora):
        name, path, column = ("file", label, args.column) if label in files else (label, None, None)
        corpora[label] = load_corpus(name, path=path, dialect=args.dialect, column=column)
    summaries = [_summary(label, corpus) for label, corpus in corpora.items()]
    print("\n".join(map(json.dumps, summaries)) if args.json else _table(summaries))
    if output:
        (corpus,) = corpora.values()
        if not corpus.kept:
            raise UserError("No rule was kept, so nothing was written. Correct those it skipped.")
        rules = [{"pattern": p, "split": split} for split in SPLITS for p in corpus.split(split)]
        write_text(output, format_rules(rules, corpus.dialect, output.suffix))
        notice(f"Wrote {args.output}")
    if figure:
        plot(corpora, figure)
        notice(f"Wrote {args.plot}")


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


def _table(summaries: list[dict[str, Any]]) -> str:
    """Format the summaries with a column for each corpus."""
    reasons = [reason for reason in REASONS if any(reason in s["dropped"] for s in summaries)]
    labels = ["read", *(f"dropped: {r}" for r in reasons), "kept", *(f"  {s}" for s in SPLITS)]
    columns = [["corpus", "dialect", *labels, "fingerprint"]]
    for each in summaries:
        dropped = (each["dropped"].get(reason, 0) for reason in reasons)
        counts = (
            f"{n:,}" for n in [each["read"], *dropped, each["kept"], *each["splits"].values()]
        )
        columns.append([each["name"], each["dialect"], *counts, each["fingerprint"]])
    return table(list(zip(*columns, strict=True)))
