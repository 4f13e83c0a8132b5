"""Symbolic induction (Chen, Sætre and Miyao): three tasks, each under five experiments.

task -> Puzzle -> experiment -> Problem -> prompt -> reply -> scores
"""

from reanalogy.suites.suite import Suite
from reanalogy.suites.symbolic.items import items
from reanalogy.suites.symbolic.judging import MEANINGS
from reanalogy.suites.symbolic.options import Options
from reanalogy.suites.symbolic.paper import PAPER, PLOTS

SUITE = Suite(Options, items, MEANINGS, paper=PAPER, plots=PLOTS)
