"""Tokens per second, MFU and peak memory on one GPU, for the 24-layer and the default model.

    python benchmarks/gpu.py [OVERRIDE...]

It uses the `local` corpus, so it needs no network. Padding counts as neither tokens nor work.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from launching import command, steady

from reanalogy.terminal import table

WARM_UP = 60
COMMON = ["data=local", "trainer.val_rules=0", "trainer.max_steps=200", "trainer.compile=true"]
MODELS = {
    "24 layers": ["experiment=paper_regpt", "trainer.patience=null", "data.batch_tokens=32768"],
    "default": [],
}
FORMATS = {"tokens_per_second": ",.0f", "mfu": ".1%", "peak_memory_gb": ".1f", "data_wait": ".1%"}


def measure(overrides: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(command("train", Path(scratch), *overrides), check=True)
        values = {name: steady(Path(scratch), f"speed/{name}", WARM_UP) for name in FORMATS}
    return ["-" if v is None else format(v, FORMATS[name]) for name, v in values.items()]


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This needs a CUDA device, and torch finds none.")
    rows = [[name, *measure([*own, *COMMON, *sys.argv[1:]])] for name, own in MODELS.items()]
    print(table([[torch.cuda.get_device_name(), *FORMATS], *rows]))


if __name__ == "__main__":
    main()
