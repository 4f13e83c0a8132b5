"""FLoRE: deduction and induction on formal grammars, where world knowledge is of no use.

mixing -> sampling, verifier -> questions -> recognition, induction <- prompts, replies
Baselines: letter_pairs. For the report: paper, error_types, grammar_types
"""

from collections.abc import Iterator
from itertools import islice

from reanalogy.suites.flore.error_types import ERROR_TYPES
from reanalogy.suites.flore.grammar_types import BY_DERIVATION, BY_GRAMMAR
from reanalogy.suites.flore.induction import induction_item
from reanalogy.suites.flore.notation import NORMAL, SWAPPED
from reanalogy.suites.flore.options import Options
from reanalogy.suites.flore.paper import PAPER, PLOTS
from reanalogy.suites.flore.questions import example_sets, memberships
from reanalogy.suites.flore.recognition import recognition_item
from reanalogy.suites.suite import Item, Suite


def _items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    if "recognition" in options.tasks:
        settings = [(NORMAL, prompt) for prompt in dict.fromkeys(options.normal)]
        settings += [(SWAPPED, prompt) for prompt in dict.fromkeys(options.swapped)]
        questions = islice(memberships(options, seed), options.n_recognition)
        for index, question in enumerate(islice(questions, limit)):
            for notation, prompt in settings:
                if question.positive or prompt != "path_only":
                    yield recognition_item(index, question, notation, prompt, options)
    if "induction" in options.tasks:
        sets = islice(example_sets(options, seed), options.n_induction)
        for index, examples in enumerate(islice(sets, limit)):
            yield induction_item(index, examples, options.language)


SUITE = Suite(
    options=Options,
    items=_items,
    meanings={
        "acc": "The mean of acc_positive and acc_negative; a constant answer gets 0.5.",
        "acc_positive": "ACC+: the share of derivable strings answered with yes.",
        "acc_negative": "ACC−: the share of strings proven underivable answered with no.",
        "lcr": "LCR: of the positives answered with yes, the share whose derivation replays.",
        "lcr_all": "Of all positives, the share with a derivation that replays, and yes if asked.",
        "pass": "The share of the prompt's strings that the written grammar derives.",
        "generalization": "The share of unseen strings of the true grammar that it derives.",
        "rejection": "The share of near misses, proven underivable, that it doesn't derive.",
    },
    means={"acc": ("acc_positive", "acc_negative")},
    paper=PAPER,
    plots=PLOTS,
    breakdowns=(ERROR_TYPES, BY_GRAMMAR, BY_DERIVATION),
)
