"""FLoRE: deduction and induction on formal grammars, where world knowledge is of no use."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, Self

from pydantic import Field, model_validator

from reanalogy.settings import OneOrMore, Settings
from reanalogy.suites.data_files import read_figures
from reanalogy.suites.flore import questions
from reanalogy.suites.flore.breakdowns import BY_DERIVATION, BY_GRAMMAR, ERROR_TYPES
from reanalogy.suites.flore.grammar import NORMAL, SWAPPED
from reanalogy.suites.flore.items import induction_item, recognition_item
from reanalogy.suites.suite import Distinct, Item, Paper, Plot, Suite

Prompt = Literal["plain", "with_path", "path_only", "guided"]


class Options(Settings):
    """conf/suite/flore.yaml explains each option and holds the defaults."""

    tasks: Distinct[Literal["recognition", "induction"]]
    normal: OneOrMore[Prompt]
    swapped: OneOrMore[Prompt]
    matched: bool
    language: Literal["en", "zh"]
    n_recognition: int = Field(ge=2, multiple_of=2)
    n_induction: int = Field(ge=1)
    n_inputs: int = Field(ge=1, le=30)
    n_tests: int = Field(ge=1, le=30)
    min_steps: int = Field(ge=2, le=20)
    max_steps: int = Field(ge=2, le=20)
    search_steps: int = Field(ge=1, le=100)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_steps > self.max_steps:
            raise ValueError("min_steps is above max_steps; lower the one or raise the other")
        if "recognition" in self.tasks and not self.normal + self.swapped:
            raise ValueError("recognition has no prompt; name one in normal or swapped")
        return self


def _items(options: Options, seed: int, limit: int | None) -> Iterator[Item]:
    steps, language = (options.min_steps, options.max_steps), options.language
    if "recognition" in options.tasks:
        settings = [(NORMAL, prompt) for prompt in dict.fromkeys(options.normal)]
        settings += [(SWAPPED, prompt) for prompt in dict.fromkeys(options.swapped)]
        strings = islice(questions.memberships(seed, steps, options.search_steps), limit)
        for n, question in enumerate(islice(strings, options.n_recognition)):
            for notation, prompt in settings:
                if question.derivation or prompt != "path_only":
                    yield recognition_item(n, question, notation, prompt, language, options.matched)
    if "induction" in options.tasks:
        sets = islice(questions.examples(seed, steps, options.n_inputs, options.n_tests), limit)
        for n, examples in enumerate(islice(sets, options.n_induction)):
            yield induction_item(n, examples, language)


def _by_notation(model: str, task: str, setting: str, metric: str) -> tuple[str, str, str] | None:
    wanted = ", plain, " in setting and metric in ("acc_positive", "acc_negative")
    return (metric, model, setting) if wanted else None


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
    paper=Paper(
        "the FLoRE paper",
        "It has items of its own and prompts in Chinese. "
        "We read its Acc in Tables 5 and 7 as ACC+.",
        read_figures("flore/paper.csv"),
    ),
    plots=[Plot("notation", "Normal against swapped notation", "", "accuracy", _by_notation)],
    breakdowns=(ERROR_TYPES, BY_GRAMMAR, BY_DERIVATION),
)
