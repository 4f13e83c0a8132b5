"""Score models, as `reanalogy evaluate` does. `python evaluate.py --help` lists the settings.

To see how a model is evaluated, read `evaluate`, which is one screen long.
"""

import sys

from reanalogy.cli.evaluate import main
from reanalogy.cli.main import command_line
from reanalogy.evaluation.evaluate import evaluate

if __name__ == "__main__":
    with command_line():
        main(sys.argv[1:], evaluate)
