"""What a suite is: seeded items, each with its prompt and its judge.

`reanalogy.suites.NAME` holds a `SUITE`, and conf/suite/NAME.yaml holds its options.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from reanalogy.errors import UserError
from reanalogy.settings import Settings

Options = TypeVar("Options", bound=Settings)


@dataclass(frozen=True)
class Verdict:
    answer: Any  # what was read from the reply, fit for JSON; None if nothing could be
    scores: Mapping[str, float]  # only the metrics that apply to this item


@dataclass(frozen=True)
class Item:
    """One question. `judge` takes any text at all, and a cut-off reply reaches it as ""."""

    task: str
    setting: str
    id: str  # unique within the task and setting
    prompt: str
    judge: Callable[[str], Verdict]
    oracle: str  # the reply of the task's own solver
    baselines: Mapping[str, str] = field(default_factory=dict)  # the replies of trivial strategies
    details: Mapping[str, Any] = field(default_factory=dict)  # the question as data, fit for JSON
    cluster: str | None = None  # items that share one count as one observation
    follow_ups: Callable[[str], Sequence["Item"]] | None = None  # questions made from the reply


@dataclass(frozen=True)
class Suite(Generic[Options]):
    """`items(options, seed, limit)` gives at most `limit` items for each task and setting.

    A smaller limit gives some of the same items, so that cached replies serve a larger run.
    """

    options: type[Options]
    items: Callable[[Options, int, int | None], Iterable[Item]]
    meanings: Mapping[str, str]  # a sentence for each metric, in the order of the tables
    # Metrics that are the mean of others, which are scored on separate items.
    means: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Raises `UserError` if replies couldn't be judged on this machine.
    check: Callable[[Options], None] | None = None
    # What the items depend on beyond the options, to record with the results.
    about: Callable[[Options], Mapping[str, str]] | None = None


def suite_named(name: str) -> Suite[Any]:
    module = f"reanalogy.suites.{name}"
    with suppress(AttributeError):
        if name.isidentifier() and find_spec(module):
            return import_module(module).SUITE
    raise UserError(f"There is no suite named {name}. Choose one with suite=NAME.")
