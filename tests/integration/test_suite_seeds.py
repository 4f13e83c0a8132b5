"""A seed gives the same items in another process, whose strings hash differently."""

import json
import os
import subprocess
import sys

import pytest
from suite_items import draw, preset

CODE = """if True:
    import importlib, json, sys
    suite = importlib.import_module(f"reanalogy.suites.{sys.argv[1]}").SUITE
    items = suite.items(suite.options.parse(json.loads(sys.argv[2])), 3, 3)
    print(json.dumps([[item.prompt, item.oracle, item.baselines] for item in items]))"""


@pytest.mark.parametrize("name", ["flore", "solver_learner", "symbolic"])
def test_the_seed_alone_decides_the_items(name):
    command = [sys.executable, "-c", CODE, name, json.dumps(preset(f"suite={name}")[1])]
    elsewhere = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "7"})
    here = [[item.prompt, item.oracle, item.baselines] for item in draw(name, limit=3, seed=3)]
    assert json.loads(elsewhere) == here
