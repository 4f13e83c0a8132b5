"""The five types of seed rule, and how a group of them makes a grammar."""

from random import Random

from reanalogy.suites.flore.grammar import START, Grammar, Production, steps_from

# Neither holds P or S in either case, which the swapped notation needs for itself.
NONTERMINALS = "ABCDE"
TERMINALS = "abcde"


class Seeds:
    """Draws seed rules over a few symbols, so that the rules of a group feed one another."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.nonterminals = rng.sample(NONTERMINALS, rng.randint(3, 4))
        self.symbols = self.nonterminals + rng.sample(TERMINALS, rng.randint(3, 5))

    def root(self) -> Production:
        return Production(START, self._around(self.rng.choice(self.nonterminals)))

    def context_free(self, left: str) -> Production:
        others = [symbol for symbol in self.symbols if symbol != left]
        return Production(left, self._word(others, 1, 3))

    def context_sensitive(self, group: Grammar) -> Production:
        """Its left side is cut from a form that `group` reaches; a random one seldom applies."""
        forms = [step.result for step in steps_from(START, group)]
        forms += [step.result for form in forms for step in steps_from(form, group)]
        cuts = [form[i : i + n] for form in forms for n in (2, 3) for i in range(len(form) - n + 1)]
        left = self.rng.choice([cut for cut in cuts if not cut.islower()])
        return Production(left, self._word(self.symbols, 1, 3))

    def recursive(self) -> Production:
        left = self.rng.choice([START, *self.nonterminals])
        return Production(left, left * 2 if self.rng.random() < 0.3 else self._around(left))

    def epsilon(self) -> Production:
        return Production(self.rng.choice(self.nonterminals), "")

    def _word(self, symbols: list[str], shortest: int, longest: int) -> str:
        return "".join(self.rng.choices(symbols, k=self.rng.randint(shortest, longest)))

    def _around(self, symbol: str) -> str:
        word = self._word(self.symbols, 1, 2)
        cut = self.rng.randint(0, len(word))
        return word[:cut] + symbol + word[cut:]


def mixed_group(rng: Random) -> Grammar:
    """A context-free rule for each nonterminal, and one or two more seeds of every type."""
    seeds = Seeds(rng)

    def few() -> range:
        return range(rng.randint(1, 2))

    group = [seeds.root() for _ in few()]
    group += [seeds.context_free(left) for left in seeds.nonterminals]
    group += [seeds.context_free(rng.choice(seeds.nonterminals)) for _ in few()]
    group += [seeds.context_sensitive(tuple(group)) for _ in few()]
    group += [seeds.recursive() for _ in few()]
    group += [seeds.epsilon() for _ in few()]
    return tuple(dict.fromkeys(rule for rule in group if rule.left != rule.right))
