"""How a rule becomes a sequence: the one difference between GPT and ReGPT."""

from dataclasses import dataclass
from random import Random

from reanalogy.data.vocabulary import encode_facts, encode_row, encode_rule
from reanalogy.errors import UserError
from reanalogy.rules import MAX_LENGTH, Rule, distinct_facts
from reanalogy.scoring.episodes import MAX_FACTS
from reanalogy.scoring.negatives import check_negatives, draw_counterexamples, with_noise


@dataclass(frozen=True)
class Layout:
    """A sequence has one slot more than its number of facts, which is drawn from `n_facts`.

    GPT fills that slot with another fact. ReGPT (`with_rule`) puts the rule there; with the
    chance `rule_last` it is the last slot, and otherwise an earlier one, so that facts follow it.
    With `plain_rules` it is shown in its plain spelling, where it has one that fits.

    From 0 to `n_counterexamples` strings that the rule rejects come before all this. Each fact
    before the extra slot is replaced by such a string with the chance `noise`.
    """

    with_rule: bool = True
    n_facts: tuple[int, int] = (2, MAX_FACTS)
    rule_last: float = 0.8
    plain_rules: bool = False
    n_counterexamples: int = 0
    noise: float = 0.0

    def __post_init__(self) -> None:
        if not 1 <= self.n_facts[0] <= self.n_facts[1] <= MAX_FACTS:
            raise UserError(f"n_facts must be a range within 1 to {MAX_FACTS}: {self.n_facts}")
        check_negatives(self.n_counterexamples, self.noise)

    def sequence(self, rule: Rule, rng: Random) -> bytes | None:
        """Return one row of tokens, or None if the rule or its facts don't fit their slots."""
        counts = range(self.n_facts[0], self.n_facts[1] + 1)
        # Long sequences are drawn less often, so that each count gets about as many tokens.
        (n,) = rng.choices(counts, [1 / count for count in counts])
        # Both layouts make the same random choices, so GPT and ReGPT can be compared like for like.
        slot = n if rng.random() < self.rule_last else rng.randrange(n)
        facts = distinct_facts(rule, n + 1, rng)
        if len(facts) <= n or len(rule.pattern.encode()) > MAX_LENGTH:
            return None
        unwanted = []
        if self.n_counterexamples:
            unwanted = draw_counterexamples(rule, rng.randint(0, self.n_counterexamples), rng)
        noisy = with_noise(rule, facts[:n], self.noise, rng)
        if not self.with_rule:
            return encode_row(encode_facts([*noisy, facts[n]]), unwanted)
        plain = rule.plain_spelling if self.plain_rules else None
        shown = plain if plain and len(plain.encode()) <= MAX_LENGTH else rule.pattern
        slots = encode_facts(noisy[:slot]) + encode_rule(shown) + encode_facts(facts[slot:n])
        return encode_row(slots, unwanted)
