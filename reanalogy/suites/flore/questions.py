"""Drawing the questions of both tasks: a random grammar, its strings, and near misses."""

from collections.abc import Callable, Iterator
from itertools import chain, count, islice
from random import Random
from typing import NamedTuple, TypeVar

from reanalogy.errors import UserError
from reanalogy.suites.flore.grammar import START, Derivation, Grammar, Production, steps_from
from reanalogy.suites.flore.verifier import relaxation, verify
from reanalogy.utils.seeds import stable_seed

T = TypeVar("T")

# Neither has P or S in either case, which the swapped notation reserves.
NONTERMINALS = "ABCDE"
TERMINALS = "abcde"
PATIENCE = 12  # draws in a row without a new string, after which a grammar is given up
MAX_FAILED_GRAMMARS = 500  # in a row; beyond that, the options ask for too much


class Membership(NamedTuple):
    """A recognition question. It has a derivation if the answer is yes."""

    grammar: Grammar
    string: str
    derivation: Derivation = ()  # the shortest found
    steps: int | None = None  # λ, the length of the derivation that was drawn


class Examples(NamedTuple):
    """An induction question. The prompt shows only the inputs."""

    grammar: Grammar
    inputs: list[str]
    tests: list[str]
    negatives: list[str]


def memberships(seed: int, steps: tuple[int, int], search_steps: int) -> Iterator[Membership]:
    """Yield positives, each followed by a proven negative, so that any prefix is balanced."""

    def draw(grammar: Grammar, rng: Random) -> list[Membership] | None:
        if not (path := next(_positives(grammar, steps, rng), None)):
            return None
        string = path[-1].result
        for near in _perturbations(string, grammar, rng):
            if verify(grammar, near, search_steps).derivable is False:
                shortest = verify(grammar, string, len(path) - 1).derivation or path
                return [Membership(grammar, string, shortest, len(path)), Membership(grammar, near)]
        return None

    return chain.from_iterable(_one_per_grammar(draw, stable_seed("flore", "recognition", seed)))


def examples(seed: int, steps: tuple[int, int], n_inputs: int, n_tests: int) -> Iterator[Examples]:
    """Yield sets of distinct strings, each with as many negatives as tests."""

    def draw(grammar: Grammar, rng: Random) -> Examples | None:
        derivations = islice(_positives(grammar, steps, rng), n_inputs + n_tests)
        strings = [derivation[-1].result for derivation in derivations]
        if len(strings) < n_inputs + n_tests:
            return None
        rng.shuffle(strings)  # the likeliest strings come first
        # Only the relaxation's proof counts here, so that a context-free grammar can score 1.
        negatives: list[str] = []
        for string in strings:
            for near in _perturbations(string, grammar, rng):
                if near not in negatives and not relaxation(grammar, near).admits(START):
                    negatives.append(near)
                    break
            if len(negatives) == n_tests:
                return Examples(grammar, strings[:n_inputs], strings[n_inputs:], negatives)
        return None

    return _one_per_grammar(draw, stable_seed("flore", "induction", seed))


def _one_per_grammar(draw: Callable[[Grammar, Random], T | None], seed: int) -> Iterator[T]:
    """Yield one draw from each of many distinct grammars, so that the draws are independent."""
    seen: set[frozenset[tuple[str, str]]] = set()
    last_success = -1
    for index in count():
        rng = Random(stable_seed(seed, index))
        grammar = _random_grammar(rng)
        if frozenset(grammar) not in seen and (drawn := draw(grammar, rng)):
            seen.add(frozenset(grammar))
            last_success = index
            yield drawn
        elif index - last_success == MAX_FAILED_GRAMMARS:
            raise UserError(
                f"{MAX_FAILED_GRAMMARS} grammars in a row gave too few strings. Raise "
                "suite.max_steps, or lower suite.n_inputs and suite.n_tests."
            )


def _random_grammar(rng: Random) -> Grammar:
    """Draw a context-free rule for each nonterminal, and one or two rules of each seed type."""
    # Few symbols, so that the rules feed one another.
    nonterminals = rng.sample(NONTERMINALS, rng.randint(3, 4))
    symbols = nonterminals + rng.sample(TERMINALS, rng.randint(3, 5))

    def word(longest: int, without: str = "") -> str:
        allowed = [symbol for symbol in symbols if symbol != without]
        return "".join(rng.choices(allowed, k=rng.randint(1, longest)))

    def around(symbol: str) -> str:
        others = word(2)
        cut = rng.randint(0, len(others))
        return others[:cut] + symbol + others[cut:]

    def few() -> range:
        return range(rng.randint(1, 2))

    rules = [Production(START, around(rng.choice(nonterminals))) for _ in few()]  # root
    rules += [Production(left, word(3, without=left)) for left in nonterminals]
    for _ in few():  # context-free
        left = rng.choice(nonterminals)
        rules.append(Production(left, word(3, without=left)))
    contexts = _reachable_contexts(tuple(rules))  # a random left side would seldom apply
    rules += [Production(rng.choice(contexts), word(3)) for _ in few()]  # context-sensitive
    for _ in few():  # recursive
        left = rng.choice([START, *nonterminals])
        rules.append(Production(left, left * 2 if rng.random() < 0.3 else around(left)))
    rules += [Production(rng.choice(nonterminals), "") for _ in few()]  # epsilon
    return tuple(dict.fromkeys(rule for rule in rules if rule.left != rule.right))


def _reachable_contexts(grammar: Grammar) -> list[str]:
    """Return the substrings of two or three symbols, with a nonterminal, that two steps reach."""
    forms = [step.result for step in steps_from(START, grammar)]
    forms += [step.result for form in forms for step in steps_from(form, grammar)]
    cuts = [form[i : i + n] for form in forms for n in (2, 3) for i in range(len(form) - n + 1)]
    return [cut for cut in cuts if not cut.islower()]


def _positives(grammar: Grammar, steps: tuple[int, int], rng: Random) -> Iterator[Derivation]:
    """Yield derivations of distinct, non-empty strings, each of `steps[0]` to `steps[1]` steps."""
    costs = _finishing_costs(grammar)
    seen = {""}
    misses = 0
    while misses < PATIENCE:
        misses += 1
        derivation = _walk(grammar, costs, rng.randint(*steps), rng)
        if derivation and (string := derivation[-1].result) not in seen:
            seen.add(string)
            misses = 0
            yield derivation


def _perturbations(string: str, grammar: Grammar, rng: Random) -> Iterator[str]:
    """Yield a few copies with one or two insertions or deletions, which may still be derivable."""
    # A letter that the grammar lacks would give the answer away.
    alphabet = sorted({symbol for _, right in grammar for symbol in right if symbol.islower()})
    for _ in range(4):
        letters = list(string)
        for _ in range(rng.randint(1, 2)):
            if len(letters) > 1 and rng.random() < 0.5:
                del letters[rng.randrange(len(letters))]
            else:
                letters.insert(rng.randint(0, len(letters)), rng.choice(alphabet))
        yield "".join(letters)


def _walk(grammar: Grammar, costs: dict[str, int], length: int, rng: Random) -> Derivation | None:
    """Take `length` random steps, steering so that the last one leaves no nonterminal."""

    def cost(form: str) -> int:
        return sum(costs.get(symbol, 0) for symbol in form)

    change = {rule: cost(rule.right) - cost(rule.left) for rule in grammar}
    form, needed, derivation = START, cost(START), []
    for remaining in reversed(range(length)):
        fitting = tuple(r for r in grammar if min(remaining, 1) <= needed + change[r] <= remaining)
        if not (choices := list(steps_from(form, fitting))):
            return None
        step = rng.choice(choices)
        derivation.append(step)
        form, needed = step.result, needed + change[step.production]
    return tuple(derivation)


def _finishing_costs(grammar: Grammar) -> dict[str, int]:
    """Return the fewest context-free steps that turn each nonterminal into terminals."""
    nonterminals = sorted({s for left, right in grammar for s in left + right if s.isupper()})
    costs: dict[str, int] = {}
    for _ in nonterminals:
        for left, right in grammar:
            if len(left) == 1 and all(symbol in costs or symbol.islower() for symbol in right):
                cost = 1 + sum(costs.get(symbol, 0) for symbol in right)
                costs[left] = min(cost, costs.get(left, cost))
    # The others can only be rewritten in a context, which takes at least a step.
    return {symbol: costs.get(symbol, 1) for symbol in nonterminals}
