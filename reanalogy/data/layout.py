"""How a rule becomes a sequence: the one difference between GPT and ReGPT."""

from dataclasses import dataclass
from random import Random

from reanalogy.data.vocabulary import encode_facts, encode_prompt, encode_rule
from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, Rule, distinct_facts

MAX_FACTS = 12


@dataclass(frozen=True)
class Layout:
    """A sequence has one slot more than its number of facts, which is drawn from `n_facts`.

    GPT fills that slot with another fact. ReGPT (`with_rule`) puts the rule there; with the
    chance `rule_last` it is the last slot, and otherwise an earlier one, so that facts follow it.
    With `plain_rules` it is shown in its plain spelling, where it has one that fits.
    """

    with_rule: bool = True
    n_facts: tuple[int, int] = (2, MAX_FACTS)
    rule_last: float = 0.8
    plain_rules: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.n_facts[0] <= self.n_facts[1] <= MAX_FACTS:
            raise UserError(f"n_facts must be a range within 1 to {MAX_FACTS}: {self.n_facts}")

    def sequence(self, rule: Rule, rng: Random) -> bytes | None:
        """None if the rule or its facts don't fit their slots."""
        counts = range(self.n_facts[0], self.n_facts[1] + 1)
        # Long sequences are drawn less often, so that each count gets about as many tokens.
        (n,) = rng.choices(counts, [1 / count for count in counts])
        # Both layouts make the same random choices, so GPT and ReGPT can be compared like for like.
        slot = n if rng.random() < self.rule_last else rng.randrange(n)
        facts = distinct_facts(rule, n + 1, rng)
        if len(facts) <= n or len(rule.pattern.encode()) > MAX_LENGTH:
            return None
        if not self.with_rule:
            return encode_prompt(facts)
        shown = encode_rule(self._spelling(rule))
        return encode_prompt(facts[:slot]) + shown + encode_facts(facts[slot:n])

    def _spelling(self, rule: Rule) -> str:
        plain = rule.plain_spelling if self.plain_rules else None
        return plain if plain and len(plain.encode()) <= MAX_LENGTH else rule.pattern
