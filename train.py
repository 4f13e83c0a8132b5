"""The same as `reanalogy train`. `python train.py --help` lists the settings."""

import sys

from reanalogy.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
