"""What a suite is: seeded items, each with its prompt and its judge.

Any module with a `SUITE` is one. Ours are `reanalogy.suites.NAME`, with presets in conf/suite/.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import AfterValidator

from reanalogy.errors import UserError
from reanalogy.settings import OneOrMore, Settings
from reanalogy.utils.targets import import_target

Options = TypeVar("Options", bound=Settings)
T = TypeVar("T")


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise ValueError("give at least one value")
    return tuple(dict.fromkeys(values))


Distinct = Annotated[OneOrMore[T], AfterValidator(_distinct)]  # an option that lists values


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
    answer_key: Mapping[str, Any] = field(default_factory=dict)  # further columns of an export


class Quoted(NamedTuple):
    """A figure from a paper. Tables and plots show it beside the scores; no CSV file has it."""

    model: str
    task: str
    settings: str  # a regex for the settings that it is shown in
    metric: str
    value: float
    source: str  # such as "Table 4"


@dataclass(frozen=True)
class Paper:
    citation: str
    caveat: str  # what to know before comparing its figures with ours
    figures: Sequence[Quoted]


@dataclass(frozen=True)
class Plot:
    """`locate(model, task, setting, metric)` gives a score's panel, x and series, or else None.

    A number for x gives lines, drawn if they have two points. Text gives bars, drawn if two
    series differ before their first comma.
    """

    name: str
    title: str
    x_label: str
    y_label: str
    locate: Callable[[str, str, str, str], tuple[str, str | int, str] | None]


class Judged(NamedTuple):
    """A model's reply as samples.jsonl keeps it, but without its reasoning."""

    setting: str
    details: Mapping[str, Any]
    reply: str
    scores: Mapping[str, float]


@dataclass(frozen=True)
class Breakdown:
    """A table of `metrics` for each kind of reply or item; without any, of each kind's share.

    A reply may be of several kinds. One that is of none is left out.
    """

    title: str
    note: str
    kinds: Sequence[str]
    kinds_of: Callable[[Judged], Collection[str]]
    metrics: Sequence[str] = ()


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
    # For the report alone. These work on stored samples too.
    paper: Paper | None = None
    plots: Sequence[Plot] = ()
    breakdowns: Sequence[Breakdown] = ()


def builtin_suite(name: str) -> Suite[Any] | None:
    """Return the suite of this name in our own package, if any. Any name is safe to pass."""
    module = f"reanalogy.suites.{name}"
    if name.isidentifier() and find_spec(module):
        return getattr(import_module(module), "SUITE", None)
    return None


def suite_named(name: str) -> Suite[Any]:
    """Return a built-in suite, or else import the `SUITE` of the user's module."""
    try:
        suite = builtin_suite(name) or import_target("suite.name", f"{name}:SUITE")
    except UserError as error:
        raise UserError(f"There is no suite named {name} that can be imported. {error}") from error
    if not isinstance(suite, Suite):
        raise UserError(f"{name}.SUITE must be a reanalogy.suites.suite.Suite.")
    return suite


def suite_for_report(
    meanings: Mapping[str, str], means: Mapping[str, Sequence[str]] | None = None
) -> Suite[Any]:
    """Return a suite with no items, which only describes its metrics."""
    return Suite(Settings, lambda *_: (), dict(meanings), dict(means or {}))
