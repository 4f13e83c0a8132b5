"""Save a checkpoint as a folder that plain transformers loads, tokenizer included."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from reanalogy.utils.outputs import refuse_existing
from reanalogy.utils.terminal import notice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", help="a training run's folder, or a .ckpt file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")


def run(args: argparse.Namespace) -> None:
    output = args.output.expanduser().absolute()
    refuse_existing(output, ["*"], "Give -o a new or empty folder.")
    from reanalogy.models.checkpoint import Checkpoint
    from reanalogy.runs.checkpoints import find_checkpoint, model_folder
    from reanalogy.runs.stages import copy_hashes

    checkpoint = Checkpoint.read(path := find_checkpoint(args.checkpoint))
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent) as scratch:
        checkpoint.export(Path(scratch, "model"))
        copy_hashes(checkpoint.stages, model_folder(path), Path(scratch, "model"))
        Path(scratch, "model").replace(output)
    notice(f"Exported {path} to {output}")
