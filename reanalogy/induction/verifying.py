"""From facts to the rules that survive them, each with the evidence for it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple, Protocol

from reanalogy.induction.drafts import Draft, PrefixMatcher
from reanalogy.rules import MAX_LENGTH, Dialect, Rule, RuleError
from reanalogy.rules.matching.backtracking import safe_length
from reanalogy.rules.syntax import python_syntax
from reanalogy.scoring import template

# Every beam carries its prompt, so a long one is slow. The facts beyond it still prune and verify.
_PROMPT_BYTES = 100
_BATCH_SIZE = 6


class Proposer(Protocol):
    """All that induction knows about a model."""

    def propose(
        self, prompts: Sequence[Sequence[str]], drafts: Sequence[Draft | None]
    ) -> list[dict[str, float]]:
        """For each prompt, likely rules and their log-probabilities. A draft prunes the search."""

    def log_probabilities(
        self, prompts: Sequence[Sequence[str]], patterns: Sequence[str]
    ) -> list[float]:
        """The log-probability of each pattern after its prompt."""


class Evidence(NamedTuple):
    facts: tuple[str, ...]  # taken to be uniform draws from the rule

    @property
    def prompt(self) -> list[str]:
        """Empty if the facts are longer than any that the model trained on."""
        usable = [fact for fact in self.facts if 0 < len(fact.encode()) <= MAX_LENGTH]
        sizes = accumulate(len(fact.encode()) + 1 for fact in usable)
        return usable[: max(2, sum(size <= _PROMPT_BYTES for size in sizes))][:12]


class Survivor(NamedTuple):
    rule: Rule
    log_probability: float  # that the model would write it, given the prompt
    log_likelihood: float  # that it would give the facts
    proposed: bool  # by the model; otherwise it is the template


def survivors(model: Proposer, dialect: Dialect, sets: Sequence[Evidence]) -> list[list[Survivor]]:
    """For each set, the model's proposals that match every fact, and the template.

    Pruning and the template both need Python's syntax, so another dialect goes without.
    """
    found: dict[Evidence, list[Survivor]] = {}
    by_size = sorted(set(sets), key=lambda facts: (len("".join(facts.prompt)), facts))
    for start in range(0, len(by_size), _BATCH_SIZE):
        batch = by_size[start : start + _BATCH_SIZE]
        found.update(zip(batch, _survivors(model, dialect, batch), strict=True))
    return [found[evidence] for evidence in sets]


def fits(rule: Rule, facts: Sequence[str], counterexamples: Sequence[str] = ()) -> bool:
    with suppress(RuleError):
        return all(map(rule.matches, facts)) and not any(map(rule.matches, counterexamples))
    return False


def _survivors(
    model: Proposer, dialect: Dialect, batch: Sequence[Evidence]
) -> Iterator[list[Survivor]]:
    in_python = dialect == "python"
    prompts = [evidence.prompt for evidence in batch]
    drafts = [PrefixMatcher(e.facts).blank() if in_python else None for e in batch]
    found = model.propose(prompts, drafts)
    proposals = [rules if prompt else {} for rules, prompt in zip(found, prompts, strict=True)]
    templates = [_plain_template(evidence.facts) for evidence in batch]
    of_templates = model.log_probabilities(prompts, [t[: 4 * MAX_LENGTH] for t in templates])
    for index, evidence in enumerate(batch):
        fallback = {templates[index]: of_templates[index]} if in_python else {}
        kept: dict[str, Survivor] = {}
        for pattern, belief in sorted((fallback | proposals[index]).items(), key=lambda p: -p[1]):
            with suppress(RuleError):
                rule = Rule(pattern, dialect)
                proposed = pattern in proposals[index]
                if rule.normal_form in kept or (pattern not in fallback and _is_exponential(rule)):
                    continue
                if fits(rule, evidence.facts):
                    tightness = rule.log_likelihood(evidence.facts)
                    kept[rule.normal_form] = Survivor(rule, belief, tightness, proposed)
        yield list(kept.values())


def _is_exponential(rule: Rule) -> bool:
    """Such a rule would be slow to judge, and a trap for whoever used it."""
    return rule.dialect == "python" and safe_length(python_syntax.parse(rule.pattern)[0]) < 24


def _plain_template(facts: Sequence[str]) -> str:
    """Spelt as the model would, so that it is judged on its meaning."""
    pattern = template(facts)
    with suppress(RuleError):
        if (plain := Rule(pattern).plain_spelling) and fits(Rule(plain), facts):
            return plain
    return pattern
