"""Train GPT or ReGPT, as `reanalogy train` does. `python train.py --help` lists the settings.

To see how a model is trained, read `train`, which is one screen long.
"""

import sys

from reanalogy.cli.main import command_line
from reanalogy.cli.train import main
from reanalogy.training.train import train

if __name__ == "__main__":
    with command_line():
        main(sys.argv[1:], train)
