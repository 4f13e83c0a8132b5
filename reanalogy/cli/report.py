"""Merge stored evaluations into one report, with its tables and figures. No model is run."""

import argparse
from pathlib import Path

from reanalogy.reporting.result_files import REPORT
from reanalogy.reporting.results import Results
from reanalogy.runs.folder import RECORD
from reanalogy.utils.outputs import refuse_existing
from reanalogy.utils.terminal import notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="an evaluation's run folder")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")


def run(args: argparse.Namespace) -> None:
    output = args.output.expanduser()
    refuse_existing(output, [REPORT, RECORD], "Choose another folder for -o.")
    results = Results.load(*args.folders)
    if not all(model.is_tested_like(results.models[0]) for model in results.models):
        notice("These evaluations are on different episodes. Only those on the same are paired.")
    results.write(output)
    print(results.table(), flush=True)
    notice(f"Wrote report.html, with its samples, scores and tables, in {output}")
