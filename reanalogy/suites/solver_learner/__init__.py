"""SolverLearner (Cheng et al.): can a model infer a rule, and can it apply one?"""

from reanalogy.suites.solver_learner.items import check, items
from reanalogy.suites.solver_learner.options import Options
from reanalogy.suites.solver_learner.paper import PAPER, PLOTS
from reanalogy.suites.suite import Suite

SUITE = Suite(
    options=Options,
    items=items,
    meanings={
        "accuracy": "Share of test questions answered exactly, by the model or by its solver.",
        "solved": "Share of solvers that answer every test question.",
        "agreement": "Share of a solver's answers that the model reproduces when it runs it.",
    },
    check=check,
    paper=PAPER,
    plots=PLOTS,
)
