"""The questions of both tasks as data, in endless seeded streams. No prompt is known here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from random import Random
from typing import TypeVar

from reanalogy.errors import UserError
from reanalogy.suites.flore.grammar import START, Derivation, Grammar
from reanalogy.suites.flore.mixing import mixed_group
from reanalogy.suites.flore.options import Options
from reanalogy.suites.flore.sampling import perturbations, positives
from reanalogy.suites.flore.verifier import Relaxation, verify
from reanalogy.utils.seeds import stable_seed

T = TypeVar("T")

MAX_BARREN_GROUPS = 500  # in a row; beyond that, the options ask for too much


@dataclass(frozen=True)
class Membership:
    grammar: Grammar
    string: str
    derivation: Derivation = ()  # the shortest found; none for a negative
    steps: int | None = None  # λ, the length of the derivation that was drawn

    @property
    def positive(self) -> bool:
        return bool(self.derivation)


@dataclass(frozen=True)
class Examples:
    grammar: Grammar
    inputs: list[str]
    tests: list[str]
    negatives: list[str]


def memberships(options: Options, seed: int) -> Iterator[Membership]:
    """Positives, each followed by its perturbation, so that any prefix is balanced."""
    for pair in _from_groups(_pair, options, stable_seed("flore", "recognition", seed)):
        yield from pair


def example_sets(options: Options, seed: int) -> Iterator[Examples]:
    return _from_groups(_examples, options, stable_seed("flore", "induction", seed))


def _from_groups(
    draw: Callable[[Grammar, Options, Random], T | None], options: Options, seed: int
) -> Iterator[T]:
    """One draw from each of many distinct grammars, so that the draws are independent."""
    seen: set[frozenset[tuple[str, str]]] = set()
    barren = 0
    for index in count():
        rng = Random(stable_seed(seed, index))
        grammar = mixed_group(rng)
        if frozenset(grammar) not in seen and (drawn := draw(grammar, options, rng)):
            seen.add(frozenset(grammar))
            barren = 0
            yield drawn
        elif (barren := barren + 1) == MAX_BARREN_GROUPS:
            raise UserError(
                f"{barren} grammars in a row gave too few strings in {options.min_steps} to "
                f"{options.max_steps} steps. Raise suite.max_steps, or lower suite.n_inputs and "
                "suite.n_tests."
            )


def _pair(grammar: Grammar, options: Options, rng: Random) -> list[Membership] | None:
    if not (drawn := next(positives(grammar, (options.min_steps, options.max_steps), rng), None)):
        return None
    string = drawn[-1].result
    for near in perturbations(string, grammar, rng):
        if verify(grammar, near, options.search_steps).derivable is False:
            shortest = verify(grammar, string, len(drawn) - 1).derivation or drawn
            return [Membership(grammar, string, shortest, len(drawn)), Membership(grammar, near)]
    return None


def _examples(grammar: Grammar, options: Options, rng: Random) -> Examples | None:
    wanted = options.n_inputs + options.n_tests
    derivations = positives(grammar, (options.min_steps, options.max_steps), rng)
    strings = [derivation[-1].result for derivation in islice(derivations, wanted)]
    if len(strings) < wanted:
        return None
    rng.shuffle(strings)  # the likeliest strings come first
    # Only the relaxation's proof counts here, so that one context-free grammar gets all right.
    negatives: list[str] = []
    for string in strings:
        for near in perturbations(string, grammar, rng):
            if near not in negatives and not Relaxation(grammar, near).admits(START):
                negatives.append(near)
                break
        if len(negatives) == options.n_tests:
            inputs, tests = strings[: options.n_inputs], strings[options.n_inputs :]
            return Examples(grammar, inputs, tests, negatives)
    return None
