"""The same as `reanalogy evaluate`. `python evaluate.py --help` lists the settings."""

import sys

from reanalogy.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
