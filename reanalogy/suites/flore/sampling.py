"""Strings for a grammar: positives by derivation, negatives by perturbation."""

from collections.abc import Iterator
from random import Random

from reanalogy.suites.flore.grammar import START, Derivation, Grammar, steps_from, terminals

PATIENCE = 12  # draws in a row without a new string, after which a grammar is given up


def positives(grammar: Grammar, steps: tuple[int, int], rng: Random) -> Iterator[Derivation]:
    """Derivations of distinct, non-empty strings, each of a length in the range `steps`."""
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


def perturbations(string: str, grammar: Grammar, rng: Random) -> Iterator[str]:
    """A few tries at one or two insertions or deletions. The results may still be derivable."""
    alphabet = terminals(grammar)  # a foreign letter would give the answer away
    for _ in range(4):
        letters = list(string)
        for _ in range(rng.randint(1, 2)):
            if len(letters) > 1 and rng.random() < 0.5:
                del letters[rng.randrange(len(letters))]
            else:
                letters.insert(rng.randint(0, len(letters)), rng.choice(alphabet))
        yield "".join(letters)


def _walk(grammar: Grammar, costs: dict[str, int], length: int, rng: Random) -> Derivation | None:
    """Random steps that steer towards having no nonterminal left after exactly `length`."""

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
    """The fewest context-free steps that rid a form of each nonterminal."""
    nonterminals = sorted({s for left, right in grammar for s in left + right if s.isupper()})
    costs: dict[str, int] = {}
    for _ in nonterminals:
        for left, right in grammar:
            if len(left) == 1 and all(symbol in costs or symbol.islower() for symbol in right):
                cost = 1 + sum(costs.get(symbol, 0) for symbol in right)
                costs[left] = min(cost, costs.get(left, cost))
    # The others can only go in a context, which takes at least a step.
    return {symbol: costs.get(symbol, 1) for symbol in nonterminals}
